// Loading and running a network. Nothing outside this folder knows the model's format, or LibTorch's types.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "memory/device.hpp"

namespace sconce {

enum class OutputForm {
    decodable,  ///< float32, float16 or int64, in any layout: what the tasks' kernels read.
    dense,      ///< The network's own types, with half precision widened, and no gaps: what a caller reads.
    witnessed,  ///< As `dense`, and then the values from which the network selects its findings, if that is known.
};

/// A network on one device. Lanes share it; each calls it on its own thread, whose stream it then uses.
class Network {
public:
    virtual ~Network() = default;

    /// The type and layout in which it takes images best.
    virtual Type image_type() const = 0;
    virtual bool channels_last() const = 0;

    /// The outputs, flattened and named. It may overwrite `inputs`.
    virtual Tensors run(const Tensors& inputs, OutputForm form) const = 0;

    /// Dense copies on the host, for checks at open.
    virtual std::vector<std::vector<float>> read(const Tensors& tensors) const = 0;

    /// Times each operator that `work` runs.
    virtual std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const = 0;

    virtual int fused_convolutions() const = 0;

    /// The name of each rewrite that changed it, and in how many places.
    virtual std::vector<std::pair<std::string, int>> rewrites() const { return {}; }

    /// The network that takes tensors as its own code does, if this one is from adapt_images().
    virtual const Network& unadapted() const { return *this; }
};

/// How a network takes its images, where that is not as floats of the shape [N, C, H, W].
struct ImageForm {
    /// What outputs without an axis for the image are, which decides whether they get one.
    enum class Outputs { as_they_are, maps_or_scores, tables };

    bool channels_last = false;  ///< The channels are the last axis of the shape.
    bool unbatched = false;      ///< It has no axis for the image.
    bool flat = false;           ///< It has no axis for its one channel.
    Outputs outputs = Outputs::as_they_are;
    std::int64_t batch = 0;    ///< If it takes only that many images. Fewer are filled up with copies.
    std::optional<Type> type;  ///< If it takes whole numbers, or doubles.

    /// If only images of one size give right answers, that size, and why. Others are refused.
    std::int64_t width = 0, height = 0;
    std::string why_size_is_fixed;

    bool is_plain() const { return !channels_last && !unbatched && !flat && batch == 0 && !type; }

    /// The shape that the network is given for images of the shape [N, C, H, W].
    Shape shape_for(Shape images) const;
};

/// A network that takes [N, C, H, W] and hands it on as `form` says at the time. `form` must outlive it.
std::unique_ptr<Network> adapt_images(std::unique_ptr<Network> network, const ImageForm& form, Device& device);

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

    /// The shape of the example that a trace was made with. Empty if it is not known.
    Shape example;
    Type example_type = Type::float32;

    /// Where the graph holds the example's height or width as a constant, if it does.
    std::string built_in_size;

    /// How many images of a batch it can serve, if the graph picks them by constant places. Otherwise zero.
    std::int64_t most_images = 0;

    std::string cpu_only;          ///< Why, if it is.
    std::string gpu_only;          ///< Likewise.
    bool compiled = false;         ///< Its kernels are fixed, so there is nothing to tune.
    std::string capture_obstacle;  ///< Why it cannot be a CUDA graph, if that is plain without trying.
    bool keeps_state = false;      ///< Between calls, so that only one thread may run it.
    bool only_caches = false;      ///< Its state is known to change no answer.

    /// Whether one call may change the answers of later calls.
    bool has_memory() const { return keeps_state && !only_caches; }
};

/// A model that has been read and checked, and is not on a device yet.
class NetworkFile {
public:
    virtual ~NetworkFile() = default;
    virtual const NetworkFacts& facts() const = 0;

    /// A `tuned` network is channels-last and rewritten. Check it against a plain one.
    virtual std::unique_ptr<Network> build(Device& device, bool half, bool tuned) const = 0;

    /// Tuned, but for some of the rewrites that Network::rewrites() names.
    virtual std::unique_ptr<Network> build_without(Device& device, bool half,
                                                   std::span<const std::string> /*rewrites*/) const {
        return build(device, half, true);
    }
};

/// A model's bytes, found to be whole, with none of its code loaded yet.
class ModelFile {
public:
    virtual ~ModelFile() = default;
    virtual const char* format() const = 0;

    /// A file that was saved with the model. Fails if it is larger than `limit`.
    virtual std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const = 0;

    /// Those that its code seems to call, and that this process does not have.
    virtual std::vector<std::string> missing_operators() const = 0;

    /// `quantized_engine` is a recipe's.
    virtual std::unique_ptr<NetworkFile> load(const std::string& quantized_engine) const = 0;
};

/// Fails with what the file is instead, and what to do, if it is no model. `bytes` must outlive what it returns.
std::unique_ptr<ModelFile> open_model_file(std::span<const std::byte> bytes, const std::string& name);

/// Loads libraries of operators, for good, and then supplies those of torchvision's that are still absent.
void provide_operators(const std::vector<std::string>& libraries);

using NetworkLog = void (*)(std::int32_t level, const std::string& text);

/// Readies the calling thread for networks. The first call also sets LibTorch's process-wide switches, with
/// `cpu_threads` unless that is zero; a later, different number is an error. Returns the number in force.
int enter_network_thread(int cpu_threads, NetworkLog log);

std::string libtorch_version();

}  // namespace sconce
