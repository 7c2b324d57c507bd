// ONNX Runtime's CUDA and TensorRT providers, on a lane's own stream and in the GPU's own pool.
#include <algorithm>
#include <mutex>

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "base/sha256.hpp"
#include "onnx/engine_cache.hpp"
#include "onnx/networks.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/user.hpp"

namespace sconce::onnx {
namespace {

namespace fs = std::filesystem;
using ProviderOptions = std::unordered_map<std::string, std::string>;
using InputRange = BuildOptions::InputRange;

constexpr const char* install_cuda =
    "ONNX Runtime's CUDA provider does not load. It needs NVIDIA's driver, CUDA and cuDNN: ";
constexpr const char* install_tensorrt =
    "ONNX Runtime's TensorRT provider does not load. It needs TensorRT on the library path: ";

/// A provider finds ONNX Runtime through that library, by its name, and a process has room for only one of that name.
void refuse_foreign_providers() {
    for (const fs::path& library : os::loaded_libraries()) {
        std::error_code ignored;
        if (!lower_case(os::to_utf8(library.stem())).ends_with("onnxruntime_providers_shared") ||
            equivalent(library.parent_path(), runtime_folder(), ignored))
            continue;
        fail(SCONCE_ERROR_ENGINE, "this process has the GPU providers of another ONNX Runtime, from ",
             os::to_utf8(library.parent_path()), ". Open the model with isolate=on");
    }
}

void add_cuda(Ort::SessionOptions& options, Stream& stream, const Settings& settings) {
    call_runtime(SCONCE_ERROR_DEVICE, install_cuda, [&] {
        Ort::CUDAProviderOptions cuda;
        // Timing cuDNN's algorithms would choose anew at each open, and stall the first frame of each size.
        cuda.Update({{"device_id", cat(stream.device().index())},
                     {"use_tf32", settings.precision == Precision::tf32 ? "1" : "0"},
                     {"cudnn_conv_use_max_workspace", settings.memory_limit > 0 ? "0" : "1"},
                     {"cudnn_conv_algo_search", "HEURISTIC"}});
        cuda.UpdateWithValue("user_compute_stream", stream.native());
        options.AppendExecutionProvider_CUDA_V2(*cuda);
    });
}

void add_tensorrt(Ort::SessionOptions& options, Stream& stream, const ProviderOptions& settings) {
    call_runtime(SCONCE_ERROR_DEVICE, install_tensorrt, [&] {
        Ort::TensorRTProviderOptions tensorrt;
        tensorrt.Update(settings);
        tensorrt.UpdateWithValue("user_compute_stream", stream.native());
        options.AppendExecutionProvider_TensorRT_V2(*tensorrt);
    });
}

/// Loads the provider, and asks the TensorRT that came with it.
int tensorrt_version() {
    // TensorRT rounds FP32 to TF32 unless told otherwise, and the provider has no option for that.
    os::set_environment("NVIDIA_TF32_OVERRIDE", "0");
    call_runtime(SCONCE_ERROR_DEVICE, install_tensorrt, [] {
        Ort::TensorRTProviderOptions().Update({{"device_id", "0"}});
    });
    for (const fs::path& library : os::loaded_libraries()) {
        const std::string name = lower_case(os::to_utf8(library.filename()));
        if (name.starts_with("libnvinfer.") || name.starts_with("nvinfer_1"))
            return reinterpret_cast<int (*)()>(os::load_function(library, "getInferLibVersion"))();
    }
    fail(SCONCE_ERROR_DEVICE, install_tensorrt, "it has loaded no nvinfer library");
}

/// As in "input:1x3x224x224,reference:1x3x224x224", for the inputs that have a free dimension.
std::string profile_shapes(const Subgraph& graph, std::span<const InputRange> ranges, Shape InputRange::*which) {
    std::vector<std::string> shapes;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        const Port& input = graph.inputs.at(i);
        if (!input.shape || std::ranges::count(*input.shape, Port::any) > 0)
            shapes.push_back(cat(input.name, ':', join(ranges[i].*which, "x")));
    }
    return join(shapes, ",");
}

/// A session is tied to one stream, so each lane gets its own, with its own copy of the weights.
class GpuNetwork final : public OnnxNetwork {
public:
    GpuNetwork(const Contents& contents, const BuildOptions& build)
        : OnnxNetwork(contents.model), contents_(&contents), settings_(build.settings) {
        refuse_foreign_providers();
        if (settings_.engine == EngineKind::tensorrt && !build.input_ranges.empty()) plan_engine(build);
        const OnnxSession& first = own_session();
        for (const auto& [op, places] : cache_ ? first.operators_on("CUDA") : std::map<std::string, int>())
            fallbacks_.emplace_back(op + " on cuda", places);
        for (const auto& [op, places] : first.operators_on("CPU")) fallbacks_.emplace_back(op + " on cpu", places);
        contents_ = nullptr;
        if (settings_.lanes == 1) return;
        bytes_ = contents.source.bytes;
        contents_ = &kept_.emplace(Contents{contents.source, {}, contents.data});
        kept_->source.bytes = bytes_;
    }

    std::string engine() const override { return cache_ ? "tensorrt" : "onnxruntime"; }
    bool channels_last() const override { return false; }
    Counts fallbacks() const override { return fallbacks_; }

    std::string capture_obstacle() const override {
        if (!cache_) return "ONNX Runtime's CUDA provider works on the host between its kernels";
        return fallbacks_.empty() ? "" : "TensorRT does not run all of it";
    }

private:
    struct LaneSession {
        std::shared_ptr<void> charge;
        std::unique_ptr<OnnxSession> session;
    };

    void plan_engine(const BuildOptions& build) {
        const Subgraph& graph = contents_->model.graph;
        ranges_.assign(build.input_ranges.begin(), build.input_ranges.end());
        for (std::size_t i = 0; i < ranges_.size(); ++i) {
            const Port& input = graph.inputs.at(i);
            types_.push_back(input.type.value());
            for (std::size_t axis = 0; axis < input.symbols.size() && ranges_[i].least == ranges_[i].most; ++axis) {
                if (!input.symbols[axis].empty())
                    fixed_sizes_[std::string(input.symbols[axis])] = ranges_[i].usual.at(axis);
            }
        }
        const bool is_int8 = settings_.precision == Precision::int8;
        // In an INT8 model, FP16 serves the layers that are not quantised.
        tensorrt_ = {{"device_id", cat(build.device.index())},
                     {"trt_fp16_enable", settings_.half || is_int8 ? "1" : "0"},
                     {"trt_int8_enable", is_int8 ? "1" : "0"},
                     {"trt_engine_cache_enable", "1"},
                     {"trt_engine_cache_prefix", "model"},
                     {"trt_context_memory_sharing_enable", "1"}};  // which takes that memory from the pool
        if (settings_.memory_limit > 0) tensorrt_["trt_max_workspace_size"] = cat(settings_.memory_limit / 2);
        for (const auto& [key, which] : {std::pair("trt_profile_min_shapes", &InputRange::least),
                                         std::pair("trt_profile_opt_shapes", &InputRange::usual),
                                         std::pair("trt_profile_max_shapes", &InputRange::most)}) {
            if (const std::string shapes = profile_shapes(graph, ranges_, which); !shapes.empty())
                tensorrt_[key] = shapes;
        }

        const ModelSource& source = contents_->source;
        std::string key = cat("model ", source.sha256, "\nGPU ", build.device.identity(), "\nONNX Runtime ",
                              runtime_version(), "\nTensorRT ", tensorrt_version());
        for (const auto& [name, bytes] : contents_->data)
            key += cat("\ndata ", sha256(std::as_bytes(std::span(bytes))));
        for (const auto& [name, value] : std::map(tensorrt_.begin(), tensorrt_.end())) {
            if (name != "device_id") key += cat('\n', name, ' ', value);
        }
        const fs::path folder = engine_cache_folder(settings_);
        if (folder.empty())
            fail(SCONCE_ERROR_OPTION, "this user has no folder for caches. Name one with the option engine_cache");
        cache_.emplace(folder, key, source.progress);
    }

    std::unique_ptr<OnnxSession> make_session(Stream& stream, const fs::path& engine_folder) const {
        Ort::SessionOptions options = contents_->options(settings_, stream.device());
        options.AddConfigEntry("session.record_ep_graph_assignment_info", "1");
        for (const auto& [symbol, size] : fixed_sizes_) options.AddFreeDimensionOverrideByName(symbol.c_str(), size);
        if (cache_) {
            ProviderOptions tensorrt = tensorrt_;
            tensorrt["trt_engine_cache_path"] = os::to_utf8(engine_folder);
            add_tensorrt(options, stream, tensorrt);
        }
        add_cuda(options, stream, settings_);
        return std::make_unique<OnnxSession>(contents_->source, contents_->source.bytes, options, stream.device());
    }

    /// Parts of a divided graph are built at their first run, so that run belongs to the build.
    void start_engine(OnnxSession& session, Stream& stream) const {
        if (session.operators_on("Tensorrt").empty()) {
            fail(SCONCE_ERROR_MODEL, "TensorRT can run no part of ", contents_->source.name,
                 ". Its reasons are in the log, at the level debug. Use engine=onnxruntime");
        }
        Tensors inputs;
        for (const InputRange& range : ranges_) {
            const Tensor& input = inputs.emplace_back(allocate_tensor(types_[inputs.size()], range.usual));
            stream.clear(input.data.get(), dense_bytes(input.type, input.shape));
        }
        session.run(inputs);
        // The CUDA provider frees its staging memory only in a run that waits.
        if (session.operators_on("CUDA").empty() && session.operators_on("CPU").empty()) session.stop_waiting();
    }

    const OnnxSession& own_session() const {
        Stream& stream = Stream::current();
        std::unique_lock lock(mutex_);
        LaneSession& lane = lanes_[&stream];
        lock.unlock();
        if (lane.session) return *lane.session;
        if (contents_ == nullptr) fail(SCONCE_ERROR_INTERNAL, "a network for one lane was called from another");
        if (!cache_) return *(lane.session = make_session(stream, {}));
        std::unique_ptr<OnnxSession> session;
        cache_->use([&](const fs::path& folder) {
            session.reset();
            session = make_session(stream, folder);
            start_engine(*session, stream);
        });
        lane.charge = stream.device().charge(cache_->bytes());  // TensorRT takes the memory for its weights itself
        return *(lane.session = std::move(session));
    }

    Tensors run_session(const Tensors& inputs) const override {
        for (std::size_t i = 0; i < std::min(inputs.size(), ranges_.size()); ++i) {
            const Shape& shape = inputs[i].shape;
            const InputRange& range = ranges_[i];
            if (std::ranges::equal(range.least, shape, std::less_equal()) &&
                std::ranges::equal(shape, range.most, std::less_equal()))
                continue;
            fail(SCONCE_ERROR_INFERENCE, "the TensorRT engine takes shapes from ", shape_text(range.least), " to ",
                 shape_text(range.most), ", and not ", shape_text(shape),
                 ". Give the largest width and height in the recipe, or use engine=onnxruntime");
        }
        return own_session().run(inputs);
    }

    /// Null once no other lane can need them. Otherwise, after the constructor, the copies below.
    const Contents* contents_;
    std::string bytes_;
    std::optional<Contents> kept_;

    Settings settings_;
    Counts fallbacks_;

    // These are empty unless it is TensorRT's.
    std::optional<EngineCache> cache_;
    ProviderOptions tensorrt_;
    std::vector<InputRange> ranges_;
    std::vector<Type> types_;
    std::map<std::string, std::int64_t> fixed_sizes_;

    mutable std::mutex mutex_;
    mutable std::map<const Stream*, LaneSession> lanes_;
};

}  // namespace

std::unique_ptr<Network> build_for_gpu(const Contents& contents, const BuildOptions& options) {
    return std::make_unique<GpuNetwork>(contents, options);
}

}  // namespace sconce::onnx
