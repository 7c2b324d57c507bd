// The CPU's operators that slide a window: convolution, a linear layer as its smallest case, and pooling.
#include <ATen/ops/empty.h>

#include "cpu/layer.hpp"
#include "memory/launch.hpp"
#include "torchscript/rewrites/fused.hpp"

namespace sconce::rewrites {
namespace {

constexpr auto channels_last = c10::MemoryFormat::ChannelsLast;
constexpr std::int64_t longest_axis = 1 << 30;

std::shared_ptr<float> allocate(std::int64_t count) {
    const auto owner = std::make_shared<at::Tensor>(at::empty({count}, c10::kFloat));
    return {owner, owner->data_ptr<float>()};
}

/// Zero or less if the window does not fit.
std::int64_t places_along(std::int64_t length, const cpu::Window& axis) {
    const std::int64_t spare = length + 2 * axis.padding - axis.dilation * (axis.size - 1) - 1;
    return spare < 0 ? 0 : spare / axis.stride + 1;
}

bool is_plain_float(const at::Tensor& tensor) {
    return tensor.defined() && tensor.scalar_type() == c10::kFloat && tensor.layout() == c10::kStrided &&
           !tensor.is_nested() && !tensor.is_neg();
}

/// Nothing else can see it any more, so a result may take its place. The interpreter hands over a value's last use.
bool is_spent(const at::Tensor& tensor) {
    return tensor.use_count() == 1 && tensor.storage().use_count() == 1 && tensor.storage().resizable();
}

/// Of images [N, C, H, W], which are first copied if their channels do not lie side by side.
cpu::Pixels pixels_of(at::Tensor& images) {
    if (images.stride(1) != 1 && images.size(1) != 1) images = images.contiguous(channels_last);
    const auto size = [&](int axis) { return static_cast<int>(images.size(axis)); };
    TORCH_CHECK(std::max(images.size(0) * images.size(2), images.size(3)) <= longest_axis, "a tensor of shape ",
                images.sizes(), " is too large");
    return {images.data_ptr<float>(),
            images.stride(0),
            images.stride(2),
            images.stride(3),
            size(0),
            size(2),
            size(3),
            size(1)};
}

/// A linear layer's [..., C] as one row of pixels.
at::Tensor as_images(const at::Tensor& rows) { return rows.reshape({1, 1, -1, rows.size(-1)}).permute({0, 3, 1, 2}); }

struct CpuLayer {
    std::shared_ptr<const cpu::Layer> layer;
    bool linear, winograd;
    cpu::Epilogue epilogue;
    Operator plain;

    std::vector<std::int64_t> shape_for(const at::Tensor& input) const {
        const std::int64_t rank = input.dim();
        const std::int64_t channel_axis = rank - (linear ? 1 : 3);
        TORCH_CHECK(channel_axis >= 0 && (linear || rank <= 4) && input.size(channel_axis) == layer->inputs(),
                    linear ? "a linear layer takes [..., " : "a convolution takes [images, ", layer->inputs(),
                    linear ? "]" : " channels, height, width]", ", but got ", input.sizes());
        std::vector<std::int64_t> shape = input.sizes().vec();
        std::int64_t* sizes = shape.data() + channel_axis;
        sizes[0] = layer->outputs();
        if (linear) return shape;
        sizes[1] = places_along(sizes[1], layer->down());
        sizes[2] = places_along(sizes[2], layer->across());
        TORCH_CHECK(sizes[1] > 0 && sizes[2] > 0, "a convolution's kernel of ", layer->down().size, " x ",
                    layer->across().size, " is larger than its padded input, ", input.sizes());
        return shape;
    }

    c10::IValue operator()(std::span<c10::IValue> inputs) const {
        at::Tensor input = std::move(inputs[0]).toTensor();
        if (!is_plain_float(input)) input = input.to_dense().to(c10::kFloat).resolve_neg();
        const std::vector<std::int64_t> shape = shape_for(input);
        at::Tensor residual = inputs.size() > 1 ? std::move(inputs[1]).toTensor() : at::Tensor();
        if (inputs.size() == 1 || (is_plain_float(residual) && residual.sizes().equals(shape)))
            return run(input, std::move(residual), shape, epilogue);
        inputs[0] = run(input, {}, shape, {});
        inputs[1] = std::move(residual);
        return plain(inputs);
    }

    at::Tensor run(const at::Tensor& input, at::Tensor residual, at::IntArrayRef shape,
                   const cpu::Epilogue& end) const {
        const bool unbatched = !linear && shape.size() == 3;
        if (unbatched) {
            return run(input.unsqueeze(0), residual.defined() ? residual.unsqueeze(0) : residual,
                       {1, shape[0], shape[1], shape[2]}, end)
                .squeeze(0);
        }
        const auto layout = linear ? c10::MemoryFormat::Contiguous : channels_last;
        const bool in_place = residual.defined() && is_spent(residual) && residual.is_contiguous(layout);
        at::Tensor output = in_place ? residual : at::empty(shape, input.options(), layout);
        if (output.numel() == 0) return output;

        const auto images = [&](const at::Tensor& tensor) { return linear ? as_images(tensor) : tensor; };
        at::Tensor source = images(input);
        at::Tensor target = images(output);
        if (residual.defined()) residual = images(residual);
        layer->run(pixels_of(source), residual.defined() ? pixels_of(residual) : cpu::Pixels{}, pixels_of(target), end,
                   winograd, cpu_threads(), allocate);
        return output;
    }
};

std::shared_ptr<const cpu::Layer> pack(const cpu::Routines& routines, const LayerPlan& plan, const at::Tensor& weight,
                                       const at::Tensor& bias) {
    const at::Tensor dense_bias = bias.defined() ? bias.contiguous() : bias;
    const cpu::Weights weights{
        weight.const_data_ptr<float>(),
        {weight.stride(0), weight.stride(1), plan.linear ? 0 : weight.stride(2), plan.linear ? 0 : weight.stride(3)},
        static_cast<int>(weight.size(0)),
        static_cast<int>(weight.size(1)),
        bias.defined() ? dense_bias.const_data_ptr<float>() : nullptr,
        plan.groups};
    return std::make_shared<cpu::Layer>(routines, weights, plan.down, plan.across, plan.depthwise, allocate);
}

}  // namespace

std::array<std::int64_t, 4> output_shape(const at::Tensor& input, std::int64_t channels, const cpu::Window& down,
                                         const cpu::Window& across) {
    return {input.size(0), channels, places_along(input.size(2), down), places_along(input.size(3), across)};
}

Operator CpuLayers::make(const LayerPlan& plan, const Parameters& parameters, const Operator& ending) {
    const auto identity = [](const at::Tensor& tensor) {
        return reinterpret_cast<std::intptr_t>(tensor.unsafeGetTensorImpl());
    };
    const auto& [weight, bias] = parameters;
    std::shared_ptr<const void>& made =
        made_[{identity(weight), identity(bias), plan.depthwise, plan.groups, plan.down.stride, plan.down.padding,
               plan.down.dilation, plan.across.stride, plan.across.padding, plan.across.dilation}];
    if (!made) made = pack(*routines_, plan, weight, bias);
    return CpuLayer{std::static_pointer_cast<const cpu::Layer>(made), plan.linear, plan.winograd, plan.epilogue,
                    ending};
}

Operator CpuLayers::make(const PoolPlan& plan, const Operator& plain) const {
    return [plan, plain, routines = routines_](std::span<c10::IValue> inputs) -> c10::IValue {
        at::Tensor input = inputs[0].toTensor();
        if (!is_plain_float(input) || input.dim() != 4 || input.numel() == 0 || input.stride(1) != 1)
            return plain(inputs);
        const auto shape = output_shape(input, input.size(1), plan.down, plan.across);
        if (shape[2] == 0 || shape[3] == 0) return plain(inputs);
        at::Tensor output = at::empty(shape, input.options(), channels_last);
        const cpu::Pooling job{pixels_of(input), pixels_of(output), plan.down, plan.across};
        parallel_rows(static_cast<int>(std::min(shape[1] * shape[3], longest_axis)),
                      job.output.images * job.output.height, [&](int first, int last) {
                          for (int row = first; row < last; ++row) routines->max_pool(job, row);
                      });
        return output;
    };
}

}  // namespace sconce::rewrites
