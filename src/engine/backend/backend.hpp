// What a back end provides: Backend::open gives a ModelFile, that loads a NetworkBuilder, and that builds a Network.
// A new back end is a folder beside this file, and a line in engine/backends.cpp.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "backend/network.hpp"
#include "protocol/settings.hpp"

namespace sconce {

/// What the graph alone proves about one output.
struct OutputFacts {
    /// The last operator that changes its values. Reshaping, casting, slicing and interpolation are looked through.
    enum class Source { unknown, linear, softmax, log_softmax, sigmoid, argmax };

    Source source = Source::unknown;  ///< `linear` is a convolution or a matrix product with no activation after it.
};

struct NetworkFacts {
    struct Input {
        std::string name, type;
    };

    std::vector<Input> inputs;

    /// In the order in which Network::run() flattens them. Empty if the graph does not show that.
    std::vector<OutputFacts> outputs;

    /// The shape of the example that the network was exported with. Empty if it is not known.
    Shape example;
    Type example_type = Type::float32;

    /// Where the graph holds the example's height or width as a constant, if it does.
    std::string built_in_size;

    /// How many images of a batch it can serve, if the graph picks them by constant places. Otherwise zero.
    std::int64_t most_images = 0;

    std::int64_t fixed_batch = 0;  ///< The only batch that it takes, if it declares one.

    /// What the file was saved in, if it cannot be converted.
    std::optional<Precision> precision;

    /// Whether a GPU can run it in TF32, and whether that leaves all but convolutions in FP32, as PyTorch does.
    enum class Tf32 { no, on_request, by_default };
    Tf32 tf32 = Tf32::no;

    std::string cpu_only;          ///< Why, if it is.
    std::string gpu_only;          ///< Likewise.
    std::string capture_obstacle;  ///< Why it cannot be a CUDA graph, if that is plain without trying.
    bool tunable = false;          ///< BuildOptions::tuned gives a faster form.
    bool compiled = false;         ///< It is machine code, which shows neither its state nor its use of shapes.
    bool keeps_state = false;      ///< Between calls, so that only one thread may run it.
    bool only_caches = false;      ///< Its state is known to change no answer.

    /// Whether one call may change the answers of later calls.
    bool has_memory() const { return keeps_state && !only_caches; }
};

class FormChoices;

struct BuildOptions {
    Device& device;
    const Settings& settings;  ///< Precision, engine, cache and batch, as they are in force for this model.

    /// A tuned network is channels-last and rewritten, so check it against a plain one.
    bool tuned = false;
    std::span<const std::string> left_out = {};  ///< Those of Network::rewrites() that it does without.

    struct InputRange {
        Shape least, usual, most;
    };

    /// For each input, once the trials have shown them. An engine that is compiled for its shapes is built only then.
    std::span<const InputRange> input_ranges = {};

    /// For a tuned network. Without them, each of its operators takes its usual form.
    std::shared_ptr<FormChoices> choices = nullptr;
};

/// A model that has been read and checked, and is not on a device yet.
class NetworkBuilder {
public:
    virtual ~NetworkBuilder() = default;
    virtual const NetworkFacts& facts() const = 0;

    /// Runs on the first lane's thread. The network may outlive the builder, its ModelFile and the model's bytes.
    virtual std::unique_ptr<Network> build(const BuildOptions& options) const = 0;
};

/// A model's bytes, found to be whole, with none of its code loaded yet.
class ModelFile {
public:
    virtual ~ModelFile() = default;
    virtual const char* format() const = 0;

    /// A file or an entry of metadata that was saved with the model. Fails if it is larger than `limit`.
    virtual std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const = 0;

    /// The bytes of the other files that it names, which count towards the model's hash.
    virtual std::vector<std::string_view> external_data() const { return {}; }

    /// Those that its code seems to call, and that this process does not have. Asked after load() has failed.
    virtual std::vector<std::string> missing_operators() const { return {}; }

    /// `recipe` is the recipe's checked JSON, or empty. A back end reads from it what concerns it alone.
    virtual std::unique_ptr<NetworkBuilder> load(const std::string& recipe) const = 0;
};

using Log = void (*)(std::int32_t level, const std::string& text);

/// A model as the host gave it. A ModelFile may keep a copy.
struct ModelSource {
    std::string_view bytes;  ///< They outlive the ModelFile and its builder.
    std::string name;        ///< For messages.
    std::string folder;      ///< The only place for files that the model names. Empty for a model in memory.
    std::string sha256;      ///< Of `bytes`.
    Settings settings;
    Log log;

    /// Says what a long step is doing. Each call also tells the watchdog that the open is alive.
    std::function<void(const std::string&)> progress = [](const std::string& /*step*/) {};
};

/// One format of model file, and the library that runs it.
struct Backend {
    /// Null if the bytes are not of its format. Fails if they are, and are damaged. It loads no library.
    std::unique_ptr<ModelFile> (*open)(const ModelSource& source) = nullptr;

    /// For sconce_build_info: keys such as "libtorch", each with a version or other text. An empty text is null there.
    using About = std::vector<std::pair<std::string, std::string>>;
    About (*about)() = nullptr;

    /// Runs once, before any model is opened, for what it sets up in the whole process.
    void (*start)() = nullptr;
};

/// Those of this engine library, which engine/backends.cpp lists.
std::vector<Backend> backend_table();

/// Starts them.
void install_backends(const std::vector<Backend>& table);

/// Asks each back end in turn. Fails with what the file is instead, and what to do, if none takes it.
std::unique_ptr<ModelFile> open_model_file(const ModelSource& source);

Backend::About about_backends();

/// The option engine_cache, or its default. Empty for a user without a home.
std::filesystem::path engine_cache_folder(const Settings& settings);

}  // namespace sconce
