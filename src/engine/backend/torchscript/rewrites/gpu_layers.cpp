// The forms that a convolution or a linear layer can take on a GPU, with its bias, residual and activation.
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>

#include "base/error.hpp"
#include "libtorch/cuda/stream.hpp"
#include "libtorch/libtorch.hpp"
#include "torchscript/rewrites/cuda/layer_plans.hpp"
#include "torchscript/rewrites/fused.hpp"
#include "torchscript/tf32.hpp"

namespace sconce::rewrites {
namespace {

constexpr auto channels_last = c10::MemoryFormat::ChannelsLast;

/// The bias and all that follows it, as one pass. It takes the layer's sums in place of its input.
Operator one_pass_ending(const LayerPlan& plan, const at::Tensor& bias, const Operator& ending) {
    const bool has_residual = plan.has_residual;
    // The bias is the chain's last input.
    const int inputs = has_residual ? 2 : 1;
    PointwisePlan chain;
    if (bias.defined()) chain.links.push_back({.operation = Link::add, .source = inputs});
    if (has_residual && !plan.epilogue.residual_last) chain.links.push_back({.operation = Link::add, .source = 1});
    if (plan.epilogue.function.kind != Nonlinearity::none)
        chain.links.push_back({.operation = Link::apply, .function = plan.epilogue.function});
    if (has_residual && plan.epilogue.residual_last) chain.links.push_back({.operation = Link::add, .source = 1});
    if (chain.links.empty()) return ending;

    Operator pass = make_operator(chain, {.gpu = true}, [ending, inputs](std::span<c10::IValue> given) {
        if (std::ssize(given) > inputs) given[0] = given[0].toTensor().add(given.back().toTensor());
        return ending(given.first(static_cast<std::size_t>(inputs)));
    });
    if (!bias.defined()) return pass;
    return [pass, spread = plan.linear ? bias : bias.view({-1, 1, 1})](std::span<c10::IValue> given) {
        std::vector<c10::IValue> all(std::make_move_iterator(given.begin()), std::make_move_iterator(given.end()));
        all.emplace_back(spread);
        return pass(all);
    };
}

/// A layer with one shape of its weights: their own, or with more input channels.
struct GpuLayer {
    LayerPlan plan;
    Parameters parameters;
    std::int64_t channels;  ///< Of its input, before any padding.
    bool tf32;
    Operator ending, one_pass;

    std::int64_t groups() const { return plan.depthwise ? channels : plan.groups; }
    bool is_padded() const { return parameters.weight.size(1) * groups() != channels; }

    /// Whether it is what the layer is usually given.
    bool suits(const at::Tensor& input) const {
        return input.layout() == c10::kStrided && input.numel() > 0 && input.numel() <= INT32_MAX / 8 &&
               (plan.linear ? input.dim() > 0 && input.size(-1) == channels
                            : input.dim() == 4 && input.size(1) == channels);
    }

    at::Tensor input_of(std::span<const c10::IValue> inputs) const {
        const at::Tensor input = inputs[0].toTensor().type_as(parameters.weight);
        return is_padded() ? pad_channels(input, parameters.weight.size(1)) : input;
    }

    /// By LibTorch's choice of kernel.
    c10::IValue run(std::span<c10::IValue> inputs, bool in_one_pass) const {
        const at::Tensor input = input_of(inputs);
        const auto bias = parameters.bias.defined() && !in_one_pass ? std::optional(parameters.bias) : std::nullopt;
        inputs[0] = plan.linear ? at::linear(input, parameters.weight, bias)
                                : convolve(input, parameters.weight, bias,
                                           {.stride = {plan.down.stride, plan.across.stride},
                                            .padding = {plan.down.padding, plan.across.padding},
                                            .dilation = {plan.down.dilation, plan.across.dilation},
                                            .groups = groups()},
                                           tf32);
        return (in_one_pass ? one_pass : ending)(inputs);
    }
};

#ifdef SCONCE_WITH_CUDA
/// A layer as a library runs it for one shape of input. Unless it `is_fused`, the library gives only the sums.
class PlannedLayer {
public:
    PlannedLayer(const GpuLayer& layer, const at::Tensor& input, bool is_fused)
        : layer_(layer),
          is_fused_(is_fused),
          layout_(layer.plan.linear ? c10::MemoryFormat::Contiguous : channels_last) {
        const LayerPlan& plan = layer.plan;
        const at::Tensor& weight = layer.parameters.weight;
        shape_ = {.half = weight.scalar_type() == c10::kHalf,
                  .tf32 = layer.tf32,
                  .down = plan.down,
                  .across = plan.across,
                  .has_bias = is_fused && layer.parameters.bias.defined(),
                  .has_residual = is_fused && plan.has_residual,
                  .epilogue = is_fused ? plan.epilogue : cpu::Epilogue()};
        if (plan.linear) {
            shape_.weight = {weight.size(0), weight.size(1), 1, 1};
            shape_.input = {input.numel() / weight.size(1), weight.size(1), 1, 1};
            shape_.output = {shape_.input[0], weight.size(0), 1, 1};
            output_sizes_ = input.sizes().vec();
            output_sizes_.back() = weight.size(0);
        } else {
            std::ranges::copy(weight.sizes(), shape_.weight.begin());
            shape_.input = {input.size(0), weight.size(1) * layer.groups(), input.size(2), input.size(3)};
            shape_.output = output_shape(input, weight.size(0), plan.down, plan.across);
            output_sizes_.assign(shape_.output.begin(), shape_.output.end());
        }
    }

    /// What its forms' names start with.
    std::string kind() const {
        return cat(layer_.plan.linear ? "cublaslt" : "cudnn", is_fused_ ? " fused " : " apart ",
                   layer_.is_padded() ? cat("padded ", layer_.parameters.weight.size(1), ' ') : "");
    }

    /// The libraries read a residual as if it had the output's shape and type, and do not check.
    bool can_read(std::span<const c10::IValue> inputs) const {
        if (!shape_.has_residual) return true;
        const at::Tensor& residual = inputs[1].toTensor();
        return residual.is_cuda() && residual.layout() == c10::kStrided && residual.sizes().equals(output_sizes_) &&
               residual.scalar_type() == layer_.parameters.weight.scalar_type();
    }

    bool fuses_anything() const {
        return shape_.has_bias || shape_.has_residual || shape_.epilogue.function.kind != Nonlinearity::none;
    }

    LibraryPlans plans(const WantedPlan& wanted) const {
        return (layer_.plan.linear ? cublas_plans : cudnn_plans)(handle(), shape_, wanted);
    }

    c10::IValue run(LibraryPlan& plan, std::span<c10::IValue> inputs) const {
        const at::Tensor input = packed(layer_.input_of(inputs), layout_);
        const at::Tensor residual = shape_.has_residual ? packed(inputs[1].toTensor(), layout_) : at::Tensor();
        at::Tensor output = at::empty(output_sizes_, input.options(), layout_);
        const at::Tensor workspace = at::empty({plan.workspace_bytes}, input.options().dtype(c10::kByte));
        plan.run(handle(), stream_for(output).value(),
                 {input.data_ptr(), layer_.parameters.weight.data_ptr(),
                  shape_.has_bias ? layer_.parameters.bias.data_ptr() : nullptr,
                  residual.defined() ? residual.data_ptr() : nullptr, output.data_ptr(), workspace.data_ptr()});
        if (is_fused_) return output;
        inputs[0] = std::move(output);
        return layer_.one_pass(inputs);
    }

private:
    void* handle() const { return layer_.plan.linear ? current_cublas_handle() : current_cudnn_handle(); }

    GpuLayer layer_;
    bool is_fused_;
    c10::MemoryFormat layout_;
    LayerShape shape_;
    std::vector<std::int64_t> output_sizes_;
};

std::vector<Form> planned_forms(const std::vector<GpuLayer>& layers, std::span<const c10::IValue> inputs,
                                const FormChoice* known) {
    const at::Tensor& input = inputs[0].toTensor();
    std::vector<Form> forms;
    if (!input.is_cuda() || !layers[0].suits(input)) return forms;
    for (const GpuLayer& layer : layers) {
        for (const bool is_fused : {true, false}) {
            const auto planned = std::make_shared<PlannedLayer>(layer, input, is_fused);
            const std::string kind = planned->kind() + "by ";
            if ((is_fused && !planned->fuses_anything()) || !planned->can_read(inputs) ||
                (known != nullptr && !known->form.starts_with(kind)))
                continue;
            const WantedPlan wanted =
                known != nullptr ? WantedPlan{known->form.substr(kind.size()), known->plan} : WantedPlan();
            for (const std::shared_ptr<LibraryPlan>& plan : planned->plans(wanted)) {
                forms.push_back({kind + plan->name,
                                 [planned, plan](std::span<c10::IValue> given) { return planned->run(*plan, given); },
                                 [plan] { return plan->saved(); }});
            }
        }
    }
    return forms;
}
#endif

/// The layer itself, and then with the few channels of an image padded to what tensor cores read.
std::vector<GpuLayer> with_paddings(const GpuLayer& layer) {
    std::vector<GpuLayer> layers{layer};
    const at::Tensor& weight = layer.parameters.weight;
    for (const std::int64_t channels : {4, 8}) {
        if (layer.plan.linear || layer.groups() != 1 || layer.channels >= channels ||
            channels * weight.element_size() > 16)
            continue;
        layers.emplace_back(layer).parameters.weight =
            at::constant_pad_nd(weight, {0, 0, 0, 0, 0, channels - layer.channels}).contiguous(channels_last);
    }
    return layers;
}

std::string describe(const GpuLayer& layer) {
    const LayerPlan& plan = layer.plan;
    const auto window = [](const cpu::Window& axis) { return cat(axis.stride, ',', axis.padding, ',', axis.dilation); };
    return cat(plan.linear ? "linear " : "convolution ", join(layer.parameters.weight.sizes(), "x"), " windows ",
               window(plan.down), ' ', window(plan.across), layer.parameters.bias.defined() ? " bias" : "",
               " function ", static_cast<int>(plan.epilogue.function.kind), ',', plan.epilogue.function.low,
               plan.epilogue.residual_last ? " residual last" : "");
}

}  // namespace

Forms layer_forms(const LayerPlan& plan, const Parameters& parameters, bool tf32, const Operator& ending) {
    const at::Tensor& weight = parameters.weight;
    const GpuLayer layer{plan, parameters, plan.depthwise ? weight.size(0) : weight.size(1) * plan.groups,
                         tf32, ending,     one_pass_ending(plan, parameters.bias, ending)};
    const Operator plain = [layer](std::span<c10::IValue> inputs) { return layer.run(inputs, false); };
    // LibTorch adds a linear layer's bias inside its product.
    Forms forms{describe(layer), plain, {}, !plan.linear};
    const std::vector<GpuLayer> layers = with_paddings(layer);
    for (const GpuLayer& one : layers) {
        forms.own.push_back({one.is_padded() ? cat("padded ", one.parameters.weight.size(1)) : "one_pass",
                             [one, plain](std::span<c10::IValue> inputs) {
                                 return one.suits(inputs[0].toTensor()) ? one.run(inputs, true) : plain(inputs);
                             }});
    }
#ifdef SCONCE_WITH_CUDA
    forms.planned = std::bind_front(planned_forms, layers);
#endif
    return forms;
}

}  // namespace sconce::rewrites
