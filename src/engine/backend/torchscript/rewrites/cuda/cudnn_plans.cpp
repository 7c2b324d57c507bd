#include <algorithm>
#include <mutex>
#include <optional>

#include "torchscript/rewrites/cuda/cudnn_descriptor.hpp"
#include "torchscript/rewrites/cuda/layer_plans.hpp"

namespace sconce::rewrites {
namespace {

/// The tensors' names in a graph. Those that pass between its operations, and are never in memory, come last.
enum TensorId : std::int64_t { input_id = 1, weight_id, bias_id, residual_id, output_id, first_virtual_id };

/// Nothing for those that cuDNN lacks, and for a clamp, whose bounds a trial might never reach.
std::optional<cudnnPointwiseMode_t> mode_of(Nonlinearity::Kind kind) {
    if (kind == Nonlinearity::relu || kind == Nonlinearity::leaky_relu) return CUDNN_POINTWISE_RELU_FWD;
    if (kind == Nonlinearity::sigmoid) return CUDNN_POINTWISE_SIGMOID_FWD;
    if (kind == Nonlinearity::silu) return CUDNN_POINTWISE_SWISH_FWD;
    if (kind == Nonlinearity::gelu) return CUDNN_POINTWISE_GELU_FWD;
    return std::nullopt;
}

/// The convolution, and then the residual, the bias and the function: the order that cuDNN has ready kernels for.
class LayerGraph {
public:
    explicit LayerGraph(const LayerShape& shape) : shape_(shape) {
        const Nonlinearity& function = shape.epilogue.function;
        const bool has_function = function.kind != Nonlinearity::none;
        steps_left_ = 1 + int{shape.has_bias} + int{shape.has_residual} + int{has_function};
        convolve();
        if (shape.has_residual && !shape.epilogue.residual_last) add(residual_id, shape.output);
        if (shape.has_bias) add(bias_id, {1, shape.output[1], 1, 1});
        if (has_function) apply(function);
        if (shape.has_residual && shape.epilogue.residual_last) add(residual_id, shape.output);
    }

    Descriptor finalize(cudnnHandle_t handle) const {
        return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations_)
            .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
            .finalize();
    }

private:
    Descriptor tensor(std::int64_t id, const LayerShape::Sizes& sizes) const {
        const bool is_virtual = id >= first_virtual_id;
        const LayerShape::Sizes strides{sizes[1] * sizes[2] * sizes[3], 1, sizes[1] * sizes[3], sizes[1]};
        return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
            .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
                 shape_.half && !is_virtual ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT)
            .set_all(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, sizes)
            .set_all(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides)
            .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
            .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{16})
            .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
            .finalize();
    }

    /// Makes the next step's output, which the step after it reads.
    Descriptor next_value() {
        --steps_left_;
        return value_.emplace(tensor(steps_left_ == 0 ? output_id : first_virtual_id + steps_left_, shape_.output));
    }

    void convolve() {
        const auto both = [&](int cpu::Window::*part) {
            return std::array<std::int64_t, 2>{shape_.down.*part, shape_.across.*part};
        };
        const Descriptor window =
            Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
                .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
                .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, std::int64_t{2})
                .set_all(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, both(&cpu::Window::padding))
                .set_all(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, both(&cpu::Window::padding))
                .set_all(CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, both(&cpu::Window::dilation))
                .set_all(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, both(&cpu::Window::stride))
                .finalize();
        operations_.push_back(Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, {tensor(input_id, shape_.input)})
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, {tensor(weight_id, shape_.weight)})
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, {next_value()})
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, {window})
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
                                  .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
                                  .finalize());
    }

    static Descriptor arithmetic(cudnnPointwiseMode_t mode) {
        return Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
            .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
            .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
    }

    /// Not finalized, since a sum needs one tensor more.
    Descriptor pointwise(const Descriptor& how) {
        const Descriptor before = value_.value();
        return Descriptor(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, {how.finalize()})
            .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {before})
            .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {next_value()});
    }

    void add(TensorId id, const LayerShape::Sizes& sizes) {
        operations_.push_back(pointwise(arithmetic(CUDNN_POINTWISE_ADD))
                                  .set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {tensor(id, sizes)})
                                  .finalize());
    }

    void apply(const Nonlinearity& function) {
        Descriptor how = arithmetic(mode_of(function.kind).value());
        if (function.kind == Nonlinearity::leaky_relu)
            how.set(CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE, CUDNN_TYPE_DOUBLE, double{function.low});
        operations_.push_back(pointwise(how).finalize());
    }

    const LayerShape& shape_;
    int steps_left_ = 0;
    std::optional<Descriptor> value_;
    std::vector<Descriptor> operations_;
};

/// One of cuDNN's engines, with a value for each of its knobs.
class EngineConfig {
public:
    explicit EngineConfig(const Descriptor& config)
        : config_(config),
          engine_(config.parts(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0)) {}

    std::string name() const {
        std::string text =
            cat("engine ", engine_.get<std::int64_t>(CUDNN_ATTR_ENGINE_GLOBAL_INDEX, CUDNN_TYPE_INT64, 1).at(0));
        for (const Descriptor& knob : config_.parts(CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
                                                    CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
            text += cat(' ', knob.get<int>(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1).at(0), '=',
                        knob.get<std::int64_t>(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE, CUDNN_TYPE_INT64, 1).at(0));
        }
        return text;
    }

    /// Whether it gives the same bits on every run, and rounds no more than the layer's precision allows.
    bool is_exact_enough(const LayerShape& shape) const {
        const auto is_barred = [&](cudnnBackendNumericalNote_t note) {
            return note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC || note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
                   note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
                   (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && !shape.half && !shape.tf32);
        };
        return std::ranges::none_of(
            engine_.get<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                                     CUDNN_NUMERICAL_NOTE_TYPE_COUNT),
            is_barred);
    }

    bool needs_compiling() const {
        return std::ranges::count(
                   engine_.get<cudnnBackendBehaviorNote_t>(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                                                           CUDNN_BEHAVIOR_NOTE_TYPE_COUNT),
                   CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) > 0;
    }

private:
    Descriptor config_, engine_;
};

class CudnnPlan final : public LibraryPlan {
public:
    /// `plan` has been given what it is made from.
    CudnnPlan(Descriptor plan, cudnnHandle_t handle, const std::string& own_name)
        : plan_(plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle).finalize()) {
        name = own_name;
        workspace_bytes = plan_.get<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1).at(0);
    }

    void run(void* handle, void* /*stream*/, const LayerData& data) override {
        std::vector<std::int64_t> ids;
        std::vector<void*> addresses;
        for (const auto& [id, address] : {std::pair(input_id, data.input),
                                          {weight_id, data.weight},
                                          {bias_id, data.bias},
                                          {residual_id, data.residual},
                                          {output_id, data.output}}) {
            if (address == nullptr) continue;
            ids.push_back(id);
            addresses.push_back(address);
        }
        const Descriptor tensors = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                       .set_all(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses)
                                       .set_all(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, ids)
                                       .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, data.workspace)
                                       .finalize();
        const std::lock_guard lock(launching_);  // two threads may not launch one plan at once
        check_cudnn(cudnnBackendExecute(static_cast<cudnnHandle_t>(handle), plan_.raw(), tensors.raw()));
    }

    std::string saved() const override try {
        constexpr cudnnBackendAttributeName_t json = CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION;
        const std::vector<char> text = plan_.get<char>(json, CUDNN_TYPE_CHAR, plan_.count(json, CUDNN_TYPE_CHAR));
        return {text.begin(), text.end()};
    } catch (const Error&) {
        return "";  // not every engine can be saved
    }

private:
    Descriptor plan_;
    std::mutex launching_;
};

/// In the order in which cuDNN expects them to be fast.
std::vector<Descriptor> suggested_configs(const Descriptor& graph, cudnnBackendHeurMode_t mode) {
    const Descriptor heuristics = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                      .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph})
                                      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                                      .finalize();
    return heuristics.parts(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                            heuristics.count(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR));
}

/// Null if cuDNN refuses it, as it does many of the engines that it suggests.
template <class Source>
std::shared_ptr<LibraryPlan> try_plan(cudnnHandle_t handle, const std::string& name, const Source& give_source) try {
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    give_source(plan);
    auto made = std::make_shared<CudnnPlan>(plan, handle, name);
    return made->workspace_bytes <= most_workspace_bytes ? made : nullptr;
} catch (const Error&) {
    return nullptr;
}

}  // namespace

LibraryPlans cudnn_plans(void* handle, const LayerShape& shape, const WantedPlan& wanted) try {
    const Nonlinearity::Kind function = shape.epilogue.function.kind;
    if (function != Nonlinearity::none && !mode_of(function)) return {};
    auto* const cudnn = static_cast<cudnnHandle_t>(handle);
    const auto from_saved = [&](Descriptor& plan) {
        plan.set_all(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, wanted.saved);
    };
    if (const auto plan = wanted.saved.empty() ? nullptr : try_plan(cudnn, wanted.name, from_saved)) return {plan};

    // Compiling an engine takes about a second, and gains the most where it fuses what no ready kernel does.
    int ready_left = 6;
    int compiled_left = shape.has_bias || shape.has_residual || function != Nonlinearity::none ? 3 : 0;
    LibraryPlans plans;
    for (const Descriptor& suggested : suggested_configs(LayerGraph(shape).finalize(cudnn), CUDNN_HEUR_MODE_A)) {
        const EngineConfig config(suggested);
        int& left = config.needs_compiling() ? compiled_left : ready_left;
        if (left == 0 || !config.is_exact_enough(shape) || (!wanted.name.empty() && config.name() != wanted.name))
            continue;
        const auto from_config = [&](Descriptor& plan) {
            plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {suggested});
        };
        if (auto plan = try_plan(cudnn, config.name(), from_config)) {
            plans.push_back(std::move(plan));
            --left;
        }
    }
    return plans;
} catch (const Error&) {
    return {};  // it has no engine for this graph
}

}  // namespace sconce::rewrites
