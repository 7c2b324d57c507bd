// The operators whose kernels serve both devices.
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>
#include <numeric>

#include "libtorch/libtorch.hpp"
#include "memory/launch.hpp"
#include "torchscript/rewrites/concat_kernel.hpp"
#include "torchscript/rewrites/fused.hpp"
#include "torchscript/rewrites/layer_kernels.hpp"

namespace sconce::rewrites {
namespace {

constexpr std::int64_t most_elements = 1 << 30;  // the kernels count in ints

/// Whether a kernel for the type and device of `model` can read it.
bool is_like(const at::Tensor& tensor, const at::Tensor& model) {
    return tensor.defined() && tensor.layout() == c10::kStrided && !tensor.is_nested() && !tensor.is_neg() &&
           tensor.scalar_type() == model.scalar_type() && tensor.device() == model.device() && tensor.numel() > 0 &&
           tensor.storage().nbytes() / tensor.element_size() <= most_elements;
}

bool has_kernels(const at::Tensor& tensor) {
    return is_like(tensor, tensor) && (tensor.scalar_type() == c10::kHalf || tensor.scalar_type() == c10::kFloat);
}

/// Calls `use` with a zero of the tensor's type, for which has_kernels() holds.
template <class Use>
void with_type(const at::Tensor& tensor, const Use& use) {
    tensor.scalar_type() == c10::kHalf ? use(Half{}) : use(float{});
}

int size_of(const at::Tensor& tensor, int axis) { return static_cast<int>(tensor.size(axis)); }

/// Fails if `source` does not broadcast to the result's shape, or takes too many axes to walk.
std::optional<Walk> walk_of(const at::Tensor& source, const at::Tensor& result) {
    const std::int64_t missing = result.dim() - source.dim();
    if (missing < 0) return {};
    c10::SmallVector<std::int64_t, 6> order(static_cast<std::size_t>(result.dim()));
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](auto a, auto b) { return result.stride(a) < result.stride(b); });

    Walk walk{source.const_data_ptr(), 0};
    for (const std::int64_t axis : order) {
        const auto size = static_cast<int>(result.size(axis));
        const std::int64_t own = axis < missing ? 1 : source.size(axis - missing);
        if (own != size && own != 1) return {};
        if (size == 1) continue;
        const int stride = own == 1 ? 0 : static_cast<int>(source.stride(axis - missing));
        if (walk.axes > 0 && stride == std::int64_t{walk.strides[walk.axes - 1]} * walk.sizes[walk.axes - 1]) {
            walk.sizes[walk.axes - 1] *= size;
            continue;
        }
        if (walk.axes == most_axes) return {};
        walk.sizes[walk.axes] = size;
        walk.strides[walk.axes++] = stride;
    }
    if (walk.axes == 0) walk.sizes[walk.axes++] = 1;
    return walk;
}

/// Undefined unless the first input has the result's shape. A chain that starts small is quicker step by step.
template <class T>
at::Tensor run_chain(const PointwisePlan& plan, const RewriteTarget& target, std::span<const c10::IValue> inputs) {
    const at::Tensor& first = inputs[0].toTensor();
    if (!is_like(first, first) || first.numel() > most_elements) return {};
    at::Tensor result = at::empty_like(first);
    Pointwise<T> kernel{.link_count = static_cast<int>(plan.links.size()),
                        .total = static_cast<int>(result.numel()),
                        .target = static_cast<T*>(result.data_ptr()),
                        .activate = target.routines != nullptr ? target.routines->activate : nullptr};
    std::ranges::copy(plan.links, kernel.links);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const at::Tensor& source = inputs[i].toTensor();
        const std::optional<Walk> walk = is_like(source, first) ? walk_of(source, result) : std::nullopt;
        if (!walk) return {};
        kernel.sources[i] = *walk;
    }
    launch_grid(stream_for(result), kernel.width, (kernel.total + kernel.width - 1) / kernel.width, kernel);
    return result;
}

struct ConcatInput {
    at::Tensor images;
    std::array<int, 2> shifts{};  ///< It grows by two to these powers, down and across.

    std::int64_t grown(int axis) const { return images.size(2 + axis) << shifts.at(static_cast<std::size_t>(axis)); }
};

/// Fails for any other growth, where the pixel that LibTorch picks depends on its rounding.
bool read_shifts(ConcatInput& piece, const c10::IValue& growth, bool by_factors) {
    if (!growth.isList() || growth.toListRef().size() != 2) return false;
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const c10::IValue& given = growth.toListRef()[axis];
        const auto own = static_cast<double>(piece.images.sizes()[2 + axis]);
        const double factor = by_factors ? given.toDouble() : static_cast<double>(given.toInt()) / own;
        int exponent = 0;
        if (std::frexp(factor, &exponent) != 0.5 || exponent < 1 || exponent > 8) return false;
        piece.shifts.at(axis) = exponent - 1;
    }
    return true;
}

/// Empty unless all are channels-last images of one type, which grow to one size.
std::vector<ConcatInput> pieces_of(const ConcatPlan& plan, std::span<const c10::IValue> inputs) {
    std::vector<ConcatInput> pieces;
    const c10::IValue* input = inputs.data();
    for (const ConcatPlan::Growth growth : plan.pieces) {
        ConcatInput& piece = pieces.emplace_back(ConcatInput{(input++)->toTensor()});
        const at::Tensor& images = piece.images;
        const ConcatInput& first = pieces[0];
        if (!is_like(images, first.images) || !images.is_floating_point() || images.element_size() < 2 ||
            images.dim() != 4 || (images.stride(1) != 1 && images.size(1) != 1)) {
            return {};
        }
        if (growth != ConcatPlan::Growth::none &&
            !read_shifts(piece, *input++, growth == ConcatPlan::Growth::by_factors))
            return {};
        if (images.size(0) != first.images.size(0) || piece.grown(0) != first.grown(0) ||
            piece.grown(1) != first.grown(1))
            return {};
    }
    return pieces;
}

/// False, with nothing done, unless every pixel starts and ends on a whole Unit.
template <class Unit>
bool join(const std::vector<ConcatInput>& pieces, const at::Tensor& result) {
    constexpr auto unit = static_cast<std::int64_t>(sizeof(Unit));
    bool whole = true;
    const auto units = [&](std::int64_t elements) {
        whole = whole && elements * result.element_size() % unit == 0;
        return elements * result.element_size() / unit;
    };
    UpsampleConcat<Unit> kernel{.height = static_cast<int>(result.size(2)),
                                .width = static_cast<int>(result.size(3)),
                                .target = static_cast<Unit*>(result.data_ptr())};
    for (const auto& [images, shifts] : pieces) {
        whole = whole && reinterpret_cast<std::uintptr_t>(images.const_data_ptr()) % sizeof(Unit) == 0;
        const auto count = static_cast<int>(units(images.size(1)));
        kernel.pieces[kernel.piece_count++] = {static_cast<const Unit*>(images.const_data_ptr()),
                                               units(images.stride(0)),
                                               units(images.stride(2)),
                                               units(images.stride(3)),
                                               kernel.depth,
                                               count,
                                               shifts[0],
                                               shifts[1]};
        kernel.depth += count;
    }
    if (whole)
        launch_grid(stream_for(result), kernel.width * kernel.depth, static_cast<int>(result.size(0)) * kernel.height,
                    kernel);
    return whole;
}

}  // namespace

Operator make_operator(const PointwisePlan& plan, const RewriteTarget& target, const Operator& plain) {
    return [plan, target, plain](std::span<c10::IValue> inputs) -> c10::IValue {
        const at::Tensor& first = inputs[0].toTensor();
        at::Tensor result;
        if (first.scalar_type() == c10::kHalf) result = run_chain<Half>(plan, target, inputs);
        if (first.scalar_type() == c10::kFloat && (first.is_cuda() || target.routines != nullptr))
            result = run_chain<float>(plan, target, inputs);
        return result.defined() ? c10::IValue(std::move(result)) : plain(inputs);
    };
}

Operator make_operator(const ConcatPlan& plan, const Operator& plain) {
    return [plan, plain](std::span<c10::IValue> inputs) -> c10::IValue {
        const std::vector<ConcatInput> pieces = pieces_of(plan, inputs);
        if (pieces.empty()) return plain(inputs);
        const ConcatInput& first = pieces[0];
        std::int64_t channels = 0;
        for (const ConcatInput& piece : pieces) channels += piece.images.size(1);
        if (std::max(first.images.size(0) * first.grown(0), channels * first.grown(1) * 4) > most_elements)
            return plain(inputs);
        at::Tensor result = at::empty({first.images.size(0), channels, first.grown(0), first.grown(1)},
                                      first.images.options(), c10::MemoryFormat::ChannelsLast);
        if (!join<Bytes16>(pieces, result)) join<Half>(pieces, result);
        return result;
    };
}

Operator make_operator(const PoolPlan& plan, const Operator& plain) {
    return [plan, plain](std::span<c10::IValue> inputs) -> c10::IValue {
        const at::Tensor& given = inputs[0].toTensor();
        if (!has_kernels(given) || given.dim() != 4 || given.stride(1) != 1 ||
            given.size(1) * given.element_size() % sizeof(Bytes16) != 0)
            return plain(inputs);
        const auto shape = output_shape(given, given.size(1), plan.down, plan.across);
        if (shape[2] == 0 || shape[3] == 0) return plain(inputs);
        const at::Tensor input = packed(given, c10::MemoryFormat::ChannelsLast);
        at::Tensor output = at::empty(shape, input.options(), c10::MemoryFormat::ChannelsLast);
        with_type(input, [&]<class T>(T /*zero*/) {
            const MaxPool<T> kernel{static_cast<const Packed<T>*>(input.const_data_ptr()),
                                    static_cast<Packed<T>*>(output.data_ptr()),
                                    size_of(input, 2),
                                    size_of(input, 3),
                                    size_of(output, 2),
                                    size_of(output, 3),
                                    size_of(input, 1) / Packed<T>::count,
                                    plan.down,
                                    plan.across};
            launch_grid(stream_for(output), kernel.width * kernel.depth, size_of(output, 0) * kernel.height, kernel);
        });
        return output;
    };
}

Operator make_operator(const NormPlan& plan, const Parameters& parameters, const Operator& plain) {
    return [epsilon = plan.epsilon, parameters, plain](std::span<c10::IValue> inputs) -> c10::IValue {
        const at::Tensor& first = inputs.front().toTensor();
        const at::Tensor& last = inputs.back().toTensor();
        if (!is_like(first, parameters.weight) || !is_like(last, first) || first.dim() == 0 ||
            first.size(-1) != parameters.weight.size(0) || !last.sizes().equals(first.sizes()))
            return plain(inputs);
        const at::Tensor source = first.contiguous();
        const at::Tensor addend = inputs.size() > 1 ? last.contiguous() : at::Tensor();
        at::Tensor output = at::empty(source.sizes(), source.options());
        with_type(source, [&]<class T>(T /*zero*/) {
            const auto data = [](const at::Tensor& tensor) {
                return static_cast<T*>(tensor.defined() ? tensor.data_ptr() : nullptr);
            };
            const LayerNorm<T> kernel{
                data(source),        data(addend), data(parameters.weight), data(parameters.bias), data(output),
                size_of(source, -1), epsilon};
            launch_teams(stream_for(output), static_cast<int>(source.numel() / kernel.width), kernel);
        });
        return output;
    };
}

at::Tensor pad_channels(const at::Tensor& images, std::int64_t channels) {
    const at::Tensor source = images.contiguous(c10::MemoryFormat::ChannelsLast);
    at::Tensor padded = at::empty({source.size(0), channels, source.size(2), source.size(3)}, source.options(),
                                  c10::MemoryFormat::ChannelsLast);
    with_type(source, [&]<class T>(T /*zero*/) {
        const PadChannels<T> kernel{static_cast<const T*>(source.const_data_ptr()), static_cast<T*>(padded.data_ptr()),
                                    size_of(source, 1), size_of(padded, 1), size_of(source, 3)};
        launch_grid(stream_for(padded), kernel.width * kernel.padded, size_of(source, 0) * size_of(source, 2), kernel);
    });
    return padded;
}

at::Tensor packed(const at::Tensor& tensor, c10::MemoryFormat layout) {
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(tensor.const_data_ptr()) % sizeof(Bytes16) == 0;
    return is_aligned ? tensor.contiguous(layout) : tensor.clone(layout);
}

}  // namespace sconce::rewrites
