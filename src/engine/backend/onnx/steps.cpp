#include "onnx/steps.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "memory/host_pool.hpp"
#include "memory/threads.hpp"

namespace sconce::onnx {
namespace {

using Context = Ort::KernelContext;

struct Kernel {
    const Step& step;

    OrtStatusPtr ComputeV2(OrtKernelContext* given) const
        try {  // NOLINT(readability-identifier-naming): its caller's name
        Context context(given);
        step(context);
        return nullptr;
    } catch (...) {
        keep_current_error();
        return Ort::Status(current_error().what(), ORT_FAIL).release();
    }
};

// NOLINTBEGIN(readability-identifier-naming): the base class calls these by name
struct Operator : Ort::CustomOpBase<Operator, Kernel, true> {
    Operator(const char* op, const std::vector<Step>& all) : name(op), steps(all) {}

    OrtStatusPtr CreateKernelV2(const OrtApi& /*api*/, const OrtKernelInfo* node, void** kernel) const {
        const auto place = Ort::ConstKernelInfo(node).GetAttribute<std::int64_t>(step_attribute);
        *kernel = new Kernel{steps.at(static_cast<std::size_t>(place))};
        return nullptr;
    }

    const char* GetName() const { return name; }
    static std::size_t GetInputTypeCount() { return 2; }
    static std::size_t GetOutputTypeCount() { return 1; }
    static ONNXTensorElementDataType GetOutputType(std::size_t /*place*/) {
        return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    }
    ONNXTensorElementDataType GetInputType(std::size_t place) const {
        return place == 1 && name == std::string_view("Resizing") ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64
                                                                  : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    }
    static OrtCustomOpInputOutputCharacteristic GetInputCharacteristic(std::size_t place) {
        return place == 0 ? INPUT_OUTPUT_REQUIRED : INPUT_OUTPUT_OPTIONAL;
    }

    const char* name;
    const std::vector<Step>& steps;
};
// NOLINTEND(readability-identifier-naming)

/// A dense input or output of a step.
struct DenseFloats {
    float* data = nullptr;
    Shape shape;
};

DenseFloats input_of(const Context& context, std::size_t place) {
    if (place >= context.GetInputCount()) return {};
    const Ort::ConstValue value = context.GetInput(place);
    return {const_cast<float*>(value.GetTensorData<float>()), value.GetTensorTypeAndShapeInfo().GetShape()};
}

DenseFloats output_of(const Context& context, const Shape& shape) {
    return {context.GetOutput(0, shape).GetTensorMutableData<float>(), shape};
}

std::int64_t count_of(const Shape& shape) { return static_cast<std::int64_t>(dense_bytes(Type::uint8, shape)); }

cpu::Pixels pixels_of(float* data, const Shape& shape) {
    if (shape.size() != 4 || std::ranges::max(shape) > INT32_MAX)
        fail(SCONCE_ERROR_INFERENCE, "the network failed: a layer for images was given the shape ", shape_text(shape));
    const auto size = [&](std::size_t axis) { return static_cast<int>(shape[axis]); };
    return {data, shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], size(0), size(1), size(2), size(3)};
}

cpu::Pixels image_input(const Context& context) {
    const DenseFloats input = input_of(context, 0);
    return pixels_of(input.data, input.shape);
}

std::shared_ptr<float> allocate(std::int64_t count) {
    return {static_cast<float*>(
                allocate_host(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1)) * sizeof(float))),
            release_host};
}

/// ONNX Runtime's threads. They spin between its own operators, so any others would have to fight them for the cores.
cpu::Workers workers_of(const Context& context) {
    return {cpu_threads(), [&context](int count, const cpu::Workers::Work& work) {
                const auto call = [](void* what, std::size_t worker) {
                    (*static_cast<cpu::Workers::Work*>(what))(static_cast<int>(worker));
                };
                context.ParallelFor(call, static_cast<std::size_t>(count), 0, const_cast<cpu::Workers::Work*>(&work));
            }};
}

std::int64_t places_along(int size, const cpu::Window& window, int end_padding) {
    const int spare = size + window.padding + end_padding - (window.size - 1) * window.dilation - 1;
    if (spare < 0) fail(SCONCE_ERROR_INFERENCE, "the network failed: the image is too small for one of its layers");
    return spare / window.stride + 1;
}

Shape shape_after(const cpu::Pixels& input, const Windows& windows, int channels) {
    return {input.images, places_along(input.height, windows.down, windows.bottom),
            places_along(input.width, windows.across, windows.right), channels};
}

/// The output is `join` of the two, which are broadcast against each other. This is the slow way, for rare shapes.
template <class Join>
DenseFloats join_broadcast(const Context& context, DenseFloats first, DenseFloats second, const Join& join) {
    Shape shape(std::max(first.shape.size(), second.shape.size()), 1);
    for (DenseFloats* one : {&first, &second}) {
        one->shape.insert(one->shape.begin(), shape.size() - one->shape.size(), 1);
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] == 1) shape[axis] = one->shape[axis];
            if (one->shape[axis] != 1 && one->shape[axis] != shape[axis])
                fail(SCONCE_ERROR_INFERENCE, "the network failed: it joins the shapes ", shape_text(first.shape),
                     " and ", shape_text(second.shape));
        }
    }
    const auto spread = [&](const DenseFloats& one) {
        Tensor view{"", Type::float32, shape, dense_strides(one.shape), {std::shared_ptr<void>(), one.data}};
        for (std::size_t axis = 0; axis < shape.size(); ++axis) view.strides[axis] *= one.shape[axis] == 1 ? 0 : 1;
        return to_dense(view, Type::float32);
    };
    const DenseFloats output = output_of(context, shape);
    const Tensor left = spread(first);
    const Tensor right = spread(second);
    std::transform(left.as<float>(), left.as<float>() + count_of(shape), right.as<float>(), output.data, join);
    return output;
}

/// `shape` is the output's, and `as_images` the same as the layer sees it.
void run_layer(const Context& context, const cpu::Layer& layer, const cpu::Pixels& input, const Shape& shape,
               const Shape& as_images, const cpu::Epilogue& epilogue, bool winograd) {
    if (input.channels != layer.inputs())
        fail(SCONCE_ERROR_INFERENCE, "the network failed: a layer takes ", layer.inputs(), " channels, and not ",
             input.channels);
    const auto run = [&](float* residual, float* output, const cpu::Epilogue& ending) {
        if (count_of(shape) == 0) return;
        layer.run(input, pixels_of(residual, as_images), pixels_of(output, as_images), ending, winograd,
                  workers_of(context), allocate);
    };
    const DenseFloats residual = input_of(context, 1);
    if (context.GetInputCount() == 1 || residual.shape == shape)
        return run(residual.data, output_of(context, shape).data, epilogue);

    const std::shared_ptr<float> own = allocate(count_of(shape));
    run(nullptr, own.get(), epilogue.residual_last ? epilogue : cpu::Epilogue());
    const DenseFloats sum = join_broadcast(context, {own.get(), shape}, residual, std::plus());
    if (epilogue.residual_last) return;
    with_function<float>(epilogue.function, [&](const auto& apply) {
        std::transform(sum.data, sum.data + count_of(sum.shape), sum.data, apply);
    });
}

/// The two pixels of the input between which one of the output lies, by ONNX's formulas.
struct Neighbours {
    int before, after;
    float share;  ///< Of the one after.
};

std::vector<Neighbours> neighbours_along(int from, std::int64_t to, float given_scale, const Resizing& resizing) {
    using enum Resizing::Grid;
    const float scale = given_scale > 0 ? given_scale : static_cast<float>(to) / static_cast<float>(from);
    const auto last = static_cast<float>(from - 1);
    std::vector<Neighbours> all;
    for (std::int64_t i = 0; i < to; ++i) {
        const auto at = static_cast<float>(i);
        float place = resizing.grid == asymmetric ? at / scale : (at + 0.5F) / scale - 0.5F;
        if (resizing.grid == align_corners) place = at * last / static_cast<float>(std::max<std::int64_t>(to - 1, 1));
        if (resizing.grid == pytorch_half_pixel && to == 1) place = 0;
        place = std::clamp(place, 0.0F, last);
        const auto before = static_cast<int>(place);
        all.push_back({before, std::min(before + 1, from - 1), place - static_cast<float>(before)});
    }
    return all;
}

}  // namespace

std::shared_ptr<void> register_steps(std::vector<Step> steps, Ort::SessionOptions& options) {
    struct Registry {
        std::vector<Step> steps;
        std::deque<Operator> operators;
        Ort::CustomOpDomain domain{step_domain};
    };
    const auto registry = std::make_shared<Registry>();
    registry->steps = std::move(steps);
    for (const char* op : step_operators) registry->domain.Add(&registry->operators.emplace_back(op, registry->steps));
    options.Add(registry->domain);
    return registry;
}

Step convolution_step(cpu::Weights weights, const Windows& windows, cpu::Epilogue epilogue, bool winograd) {
    const bool depthwise = weights.groups > 1 && weights.groups == weights.outputs && weights.inputs == 1;
    if (depthwise) weights.groups = 1;
    return [=, layer = cpu::Layer(*cpu::best_routines(), weights, windows.down, windows.across, depthwise, allocate)](
               Context& context) {
        const cpu::Pixels input = image_input(context);
        const Shape shape = shape_after(input, windows, layer.outputs());
        run_layer(context, layer, input, shape, shape, epilogue, winograd);
    };
}

Step linear_step(const cpu::Weights& weights, cpu::Epilogue epilogue) {
    return [=, layer = cpu::Layer(*cpu::best_routines(), weights, {}, {}, false, allocate)](Context& context) {
        DenseFloats input = input_of(context, 0);
        const std::int64_t depth = std::exchange(input.shape.at(input.shape.size() - 1), layer.outputs());
        const std::int64_t rows = count_of(input.shape) / layer.outputs();
        run_layer(context, layer, pixels_of(input.data, {1, 1, rows, depth}), input.shape,
                  {1, 1, rows, layer.outputs()}, epilogue, false);
    };
}

Step max_pool_step(const Windows& windows) {
    return [=](Context& context) {
        const cpu::Pixels input = image_input(context);
        const Shape shape = shape_after(input, windows, input.channels);
        const cpu::Pooling job{input, pixels_of(output_of(context, shape).data, shape), windows.down, windows.across};
        workers_of(context).share_rows(shape[0] * shape[1],
                                       job.output.row_stride * windows.down.size * windows.across.size,
                                       [&](std::int64_t row) { cpu::best_routines()->max_pool(job, row); });
    };
}

Step mean_step(bool keeps_axes) {
    return [=](Context& context) {
        const cpu::Pixels input = image_input(context);
        float* means = output_of(context, keeps_axes ? Shape{input.images, 1, 1, input.channels}
                                                     : Shape{input.images, input.channels})
                           .data;
        cpu::mean(*cpu::best_routines(), input, means, workers_of(context), allocate);
    };
}

Step scale_step() {
    return [](Context& context) {
        const DenseFloats image = input_of(context, 0);
        const DenseFloats factors = input_of(context, 1);
        const cpu::Pixels input = pixels_of(image.data, image.shape);
        if (factors.shape != Shape{input.images, 1, 1, input.channels})
            return static_cast<void>(join_broadcast(context, image, factors, std::multiplies()));
        float* output = output_of(context, image.shape).data;
        workers_of(context).share_rows(image.shape[0] * image.shape[1], input.row_stride, [&](std::int64_t row) {
            const std::int64_t at = row * input.row_stride;
            cpu::best_routines()->scale(input.data + at, factors.data + row / input.height * input.channels,
                                        output + at, input.width, input.channels);
        });
    };
}

Step resize_step(const Resizing& resizing) {
    return [=](Context& context) {
        const cpu::Pixels input = image_input(context);
        Shape shape{input.images, static_cast<std::int64_t>(resizing.down * static_cast<float>(input.height)),
                    static_cast<std::int64_t>(resizing.across * static_cast<float>(input.width)), input.channels};
        if (resizing.down == 0) {
            const Ort::ConstValue given = context.GetInput(1);
            const std::span sizes(given.GetTensorData<std::int64_t>(),
                                  given.GetTensorTypeAndShapeInfo().GetElementCount());
            if (sizes.size() != 4 || sizes[0] != input.images || sizes[1] != input.channels)
                fail(SCONCE_ERROR_INFERENCE, "the network failed: it resizes more than an image's width and height");
            std::copy_n(sizes.begin() + 2, 2, shape.begin() + 1);
        }
        const cpu::Pixels output = pixels_of(output_of(context, shape).data, shape);
        if (count_of(shape) == 0) return;
        if (input.image_stride == 0) fail(SCONCE_ERROR_INFERENCE, "the network failed: it resizes an empty image");
        const std::vector<Neighbours> rows = neighbours_along(input.height, shape[1], resizing.down, resizing);
        const std::vector<Neighbours> columns = neighbours_along(input.width, shape[2], resizing.across, resizing);
        const cpu::Routines& routines = *cpu::best_routines();
        workers_of(context).share_rows(shape[0] * shape[1], output.row_stride, [&](std::int64_t row) {
            const Neighbours& y = rows[static_cast<std::size_t>(row % output.height)];
            const float* upper = input.data + row / output.height * input.image_stride + y.before * input.row_stride;
            const float* lower = upper + (y.after - y.before) * input.row_stride;
            float* target = output.data + row * output.row_stride;
            for (const Neighbours& x : columns) {
                const std::int64_t left = x.before * input.column_stride;
                const std::int64_t right = x.after * input.column_stride;
                if (resizing.blends) {
                    routines.blend({upper + left, upper + right, lower + left, lower + right, x.share, y.share}, target,
                                   input.channels);
                } else {
                    std::copy_n(upper + left, input.channels, target);
                }
                target += input.channels;
            }
        });
    };
}

}  // namespace sconce::onnx
