// The operators that slide a window: convolution, a linear layer as its smallest case, and pooling.
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full_like.h>

#include <limits>
#include <mutex>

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

std::array<std::int64_t, 4> output_shape(const at::Tensor& input, std::int64_t channels, const cpu::Window& down,
                                         const cpu::Window& across) {
    return {input.size(0), channels, places_along(input.size(2), down), places_along(input.size(3), across)};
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

    at::Tensor operator()(std::span<c10::IValue> inputs) const {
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

/// Convolution, bias, perhaps a residual, and ReLU, in FP16.
struct CudnnLayer {
    struct DeviceWeights {
        at::Tensor weight;
        std::optional<at::Tensor> bias;
    };

    /// For each shape and layout of input that the layer has met, whether cuDNN's plan for it passes NaN on.
    struct NanTrials {
        std::mutex mutex;
        std::map<std::pair<Shape, Shape>, bool> keeps_nan;
    };

    std::shared_ptr<const DeviceWeights> weights;
    cpu::Window down, across;
    Operator plain;
    std::shared_ptr<NanTrials> trials = std::make_shared<NanTrials>();

    at::Tensor operator()(std::span<c10::IValue> inputs) const {
        const at::Tensor& weight = weights->weight;
        const at::Tensor input = inputs[0].toTensor().type_as(weight);
        const at::Tensor residual = inputs.size() > 1 ? inputs[1].toTensor() : at::Tensor();
        const std::array<std::int64_t, 2> stride{down.stride, across.stride};
        const std::array<std::int64_t, 2> padding{down.padding, across.padding};
        const std::array<std::int64_t, 2> dilation{down.dilation, across.dilation};
        const auto fused = [&](const at::Tensor& images) {
            return residual.defined()
                       ? at::cudnn_convolution_add_relu(images, weight, residual, 1, weights->bias, stride, padding,
                                                        dilation, 1)
                       : at::cudnn_convolution_relu(images, weight, weights->bias, stride, padding, dilation, 1);
        };
        const bool suits = input.is_cuda() && input.dim() == 4 && input.numel() > 0 && input.size(1) == weight.size(1);
        if (suits && (inputs.size() == 1 || matches_output(residual, input)) && keeps_nan(input, fused))
            return fused(input);
        inputs[0] = at::conv2d(input, weight, weights->bias, stride, padding, dilation);
        return plain(inputs);
    }

    /// cuDNN reads the residual as if it had the output's shape and type, and does not check.
    bool matches_output(const at::Tensor& residual, const at::Tensor& input) const {
        return residual.device() == input.device() && residual.scalar_type() == input.scalar_type() &&
               residual.sizes().equals(output_shape(input, weights->weight.size(0), down, across));
    }

    /// LibTorch does not ask cuDNN's ReLU to pass NaN on, and one that gives 0 would hide an overflow of FP16. A trial
    /// waits for the stream, which no capture meets: a plain run of the same shapes comes before it.
    bool keeps_nan(const at::Tensor& input, const auto& fused) const {
        constexpr std::size_t most_shapes = 256;
        const std::pair form(input.sizes().vec(), input.strides().vec());
        const std::lock_guard lock(trials->mutex);
        if (const auto tried = trials->keeps_nan.find(form); tried != trials->keeps_nan.end()) return tried->second;
        if (trials->keeps_nan.size() >= most_shapes) return false;
        const at::Tensor output = fused(at::full_like(input, std::numeric_limits<float>::quiet_NaN()));
        return trials->keeps_nan[form] = output.isnan().any().item<bool>();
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

Operator Layers::make(const LayerPlan& plan, const at::Tensor& weight, const at::Tensor& bias, const Operator& plain) {
    const auto identity = [](const at::Tensor& tensor) {
        return reinterpret_cast<std::intptr_t>(tensor.unsafeGetTensorImpl());
    };
    std::shared_ptr<const void>& made =
        made_[{identity(weight), identity(bias), plan.depthwise, plan.groups, plan.down.stride, plan.down.padding,
               plan.down.dilation, plan.across.stride, plan.across.padding, plan.across.dilation}];
    if (!target_.half) {
        if (!made) made = pack(*target_.routines, plan, weight, bias);
        return CpuLayer{std::static_pointer_cast<const cpu::Layer>(made), plan.linear, plan.winograd, plan.epilogue,
                        plain};
    }
    if (!made) {
        const auto place = [&](const at::Tensor& tensor) { return tensor.detach().to(device_, c10::kHalf); };
        made = std::make_shared<CudnnLayer::DeviceWeights>(CudnnLayer::DeviceWeights{
            place(weight.contiguous(channels_last)), bias.defined() ? std::optional(place(bias)) : std::nullopt});
    }
    return CudnnLayer{std::static_pointer_cast<const CudnnLayer::DeviceWeights>(made), plan.down, plan.across, plain};
}

Operator make_operator(const PoolPlan& plan, const RewriteTarget& target, const Operator& plain) {
    return [plan, plain, routines = target.routines](std::span<c10::IValue> inputs) {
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
