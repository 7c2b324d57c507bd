#include "onnx/rewrites.hpp"

#include <algorithm>

#include "onnx/epilogues.hpp"
#include "onnx/graph_writer.hpp"

namespace sconce::onnx {
namespace {

/// The place of each of the axes N, C, H and W once the channels are last, counted from either end.
std::int64_t moved_axis(std::int64_t axis) {
    return std::array{0, 3, 1, 2}.at(static_cast<std::size_t>((axis + 4) % 4));
}

std::optional<Windows> windows_of(const Node& node, const Integers& kernel) {
    const Integers strides = node.integers("strides", {1, 1});
    const Integers dilations = node.integers("dilations", {1, 1});
    const Integers pads = node.integers("pads", {0, 0, 0, 0});
    const auto is_usual = [](const Integers& list, std::size_t count, std::int64_t least) {
        return list.size() == count && std::ranges::min(list) >= least && std::ranges::max(list) <= cpu::most_taps;
    };
    const std::string_view automatic = node.text("auto_pad", "NOTSET");
    if ((automatic != "NOTSET" && automatic != "VALID") || !is_usual(kernel, 2, 1) || !is_usual(strides, 2, 1) ||
        !is_usual(dilations, 2, 1) || !is_usual(pads, 4, 0) || kernel[0] * kernel[1] > cpu::most_taps)
        return std::nullopt;
    const auto window = [&](std::size_t axis) {
        return cpu::Window{static_cast<int>(kernel[axis]), static_cast<int>(strides[axis]),
                           static_cast<int>(pads[axis]), static_cast<int>(dilations[axis])};
    };
    return Windows{window(0), window(1), static_cast<int>(pads[2]), static_cast<int>(pads[3])};
}

class Rewriter {
public:
    Rewriter(const Subgraph& graph, std::span<const std::string> left_out)
        : graph_(graph), left_out_(left_out), index_(graph), epilogues_(graph, index_), writer_(graph) {}

    Rewritten run(std::string_view original) {
        for (const Node& node : graph_.nodes) {
            if (!pending_.contains(&node) && !convolution(node) && !linear(node) && !on_channels_last(node))
                writer_.keep(node);
            if (const auto due = pending_.find(&node); due != pending_.end() && due->second) due->second();
        }
        std::string model = writer_.finish(original, step_domain);
        return {std::move(model), std::move(steps_), {counts_.begin(), counts_.end()}, writer_.takes_channels_last()};
    }

private:
    bool allows(const std::string& rewrite) const { return std::ranges::find(left_out_, rewrite) == left_out_.end(); }

    /// Counts one more use of the rewrite, unless it is left out.
    bool use(const std::string& rewrite) { return allows(rewrite) && ++counts_[rewrite] > 0; }

    std::vector<float> floats(Name tensor) const {
        return index_.constant(tensor) != nullptr ? index_.constant(tensor)->floats() : std::vector<float>();
    }

    Integers integers(Name tensor) const {
        return index_.constant(tensor) != nullptr ? index_.constant(tensor)->integers() : Integers();
    }

    void add_step(const char* op, Step step, const std::vector<Name>& inputs, Name output) {
        writer_.add(op, inputs, {output}, integer_attribute(step_attribute, std::ssize(steps_)), step_domain);
        steps_.push_back(std::move(step));
        floats_.insert(output);
    }

    /// Whether the image is known to be of floats, which is all that the steps take.
    bool is_float(Name tensor) { return floats_.contains(writer_.last(tensor)); }

    /// The step stands where the last node that it takes in stood, since only there is its residual sure to exist.
    void add_layer(const char* op, Step step, const Tail& tail, bool on_images) {
        if (tail.epilogue.function.kind != Nonlinearity::none) use("activation");
        if (!tail.residual.empty()) use("residual");
        for (const Node* node : tail.nodes) pending_[node] = nullptr;
        pending_[tail.nodes.back()] = [this, op, step = std::move(step), tail, on_images] {
            std::vector<Name> inputs{tail.nodes[0]->input(0)};
            if (!tail.residual.empty()) inputs.push_back(tail.residual);
            for (Name& input : inputs) input = on_images ? writer_.last(input) : writer_.first(input);
            add_step(op, step, inputs, on_images ? writer_.make_last(tail.output()) : tail.output());
        };
    }

    /// Whether the tensor is sure to have four axes.
    bool is_image(Name tensor) const {
        const Node* maker = index_.maker(tensor);
        const Constant* weights = maker != nullptr && maker->is({"Conv"}) ? index_.constant(maker->input(1)) : nullptr;
        return writer_.has_last(tensor) || (weights != nullptr && weights->shape.size() == 4);
    }

    bool convolution(const Node& node) {
        const Constant* weights = node.is({"Conv"}) ? index_.constant(node.input(1)) : nullptr;
        if (weights == nullptr || weights->shape.size() != 4) return false;
        const Shape& shape = weights->shape;
        const std::optional<Windows> windows = windows_of(node, {shape[2], shape[3]});
        const std::vector<float> values = weights->floats();
        const std::vector<float> bias = floats(node.input(2));
        const std::int64_t groups = node.integer("group", 1);
        if (!windows || values.empty() || std::ssize(bias) != (node.input(2).empty() ? 0 : shape[0]) || groups < 1 ||
            shape[0] % groups != 0 || !cpu::Layer::can_hold(shape[0], shape[1] * groups) || !use("convolution"))
            return false;
        const Tail tail = epilogues_.take_tail(
            node, {0, allows("activation"), [&](Name other) { return allows("residual") && is_image(other); }});
        const bool winograd = groups == 1 &&
                              cpu::Layer::suits_winograd(static_cast<int>(shape[1]), windows->down, windows->across) &&
                              use("winograd");
        const cpu::Weights layer{values.data(),
                                 {shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1},
                                 static_cast<int>(shape[0]),
                                 static_cast<int>(shape[1]),
                                 bias.empty() ? nullptr : bias.data(),
                                 static_cast<int>(groups)};
        if (pooled_.contains(node.input(0))) pooled_.insert(tail.output());
        add_layer("Convolution", convolution_step(layer, *windows, tail.epilogue, winograd), tail, true);
        return true;
    }

    bool linear(const Node& node) {
        const Constant* weights = node.is({"MatMul", "Gemm"}) ? index_.constant(node.input(1)) : nullptr;
        if (weights == nullptr || weights->shape.size() != 2) return false;
        const bool by_output = node.integer("transB", 0) != 0;
        const std::int64_t outputs = weights->shape[by_output ? 0 : 1];
        const std::int64_t inputs = weights->shape[by_output ? 1 : 0];
        const std::vector<float> values = weights->floats();
        std::vector<float> bias = floats(node.input(2));
        const bool is_plain =
            node.integer("transA", 0) == 0 && node.number("alpha", 1) == 1 && node.number("beta", 1) == 1 &&
            (node.input(2).empty() || (!bias.empty() && index_.constant(node.input(2))->shape == Shape{outputs}));
        if (!is_plain || values.empty() || !cpu::Layer::can_hold(outputs, inputs) || !use("linear")) return false;
        const Tail tail = epilogues_.take_tail(
            node, {bias.empty() ? outputs : 0, allows("activation"),
                   [&](Name other) { return allows("residual") && index_.constant(other) == nullptr; }});
        if (bias.empty()) bias = tail.bias;
        const cpu::Weights layer{values.data(),
                                 {by_output ? inputs : 1, by_output ? 1 : outputs, 0, 0},
                                 static_cast<int>(outputs),
                                 static_cast<int>(inputs),
                                 bias.empty() ? nullptr : bias.data()};
        add_layer("LinearLayer", linear_step(layer, tail.epilogue), tail, false);
        return true;
    }

    /// Keeps images channels-last between the convolutions, which saves two transpositions each time.
    bool on_channels_last(const Node& node) {
        if (node.outputs.empty() || !allows("channels-last")) return false;
        const bool reads_last = std::ranges::any_of(node.inputs, [&](Name input) { return writer_.has_last(input); });
        const bool is_done = transposition(node) || (reads_last && (elementwise(node) || along_an_axis(node))) ||
                             (writer_.has_last(node.input(0)) && (shape_of(node) || pooling(node) || resizing(node)));
        return is_done && use("channels-last");
    }

    /// Writes the node with other inputs, and with outputs that have their channels last.
    void move(const Node& node, const std::vector<Name>& inputs, std::string attributes = "") {
        std::vector<Name> outputs;
        outputs.reserve(node.outputs.size());
        for (const Name output : node.outputs) outputs.push_back(writer_.make_last(output));
        for (const auto& [key, attribute] : node.attributes) attributes += key == "axis" ? "" : attribute.whole;
        writer_.add(node.op, inputs, outputs, attributes);
        if (std::ranges::any_of(inputs, [&](Name input) { return floats_.contains(input); }))
            floats_.insert(outputs.begin(), outputs.end());
    }

    bool transposition(const Node& node) {
        if (!node.is({"Transpose"})) return false;
        const Integers order = node.integers("perm");
        if (order == Integers{0, 3, 1, 2}) {
            writer_.make_last(node.outputs[0], writer_.first(node.input(0)));
            return true;
        }
        if (order.size() != 4 || !writer_.has_last(node.input(0))) return false;
        Integers moved;
        for (const std::int64_t axis : order) moved.push_back(moved_axis(axis));
        const bool stays = std::ranges::is_sorted(moved);
        writer_.add(stays ? "Identity" : "Transpose", {writer_.last(node.input(0))}, node.outputs,
                    stays ? "" : integers_attribute("perm", moved));
        return true;
    }

    bool elementwise(const Node& node) {
        if (!node.is({"Relu",      "LeakyRelu", "PRelu",    "Elu",  "Selu", "Gelu", "Mish", "Sigmoid", "HardSigmoid",
                      "HardSwish", "Tanh",      "Softplus", "Clip", "Erf",  "Exp",  "Sqrt", "Abs",     "Neg",
                      "Add",       "Sub",       "Mul",      "Div",  "Pow",  "Max",  "Min",  "Sum"}))
            return false;
        std::vector<Name> inputs = node.inputs;
        for (Name& input : inputs) {
            const std::vector<float> values = floats(input);
            const Shape shape = values.empty() ? Shape() : index_.constant(input)->shape;
            if (writer_.has_last(input)) {
                input = writer_.last(input);
            } else if (shape == Shape{std::ssize(values), 1, 1} || shape == Shape{1, std::ssize(values), 1, 1}) {
                input = writer_.add_constant(index_.constant(input)->data, Type::float32);
            } else if (!input.empty() && (values.size() != 1 || shape.size() > 4)) {
                return false;
            }
        }
        // Squeeze and excitation: the image times a value for each channel.
        const auto pooled = [&](Name input) { return pooled_.contains(input); };
        if (std::ranges::all_of(node.inputs, [&](Name input) { return pooled(input) || !writer_.has_last(input); }))
            pooled_.insert(node.outputs[0]);
        if (node.is({"Mul"}) && writer_.has_last(node.input(0)) && writer_.has_last(node.input(1)) &&
            pooled(node.input(0)) != pooled(node.input(1))) {
            if (pooled(node.input(0))) std::swap(inputs[0], inputs[1]);
            add_step("ChannelScale", scale_step(), inputs, writer_.make_last(node.outputs[0]));
        } else {
            move(node, inputs);
        }
        return true;
    }

    bool along_an_axis(const Node& node) {
        std::vector<Name> inputs = node.inputs;
        if (node.is({"Concat"})) {
            for (Name& input : inputs) input = writer_.last(input);
        } else if (node.is({"Split", "Slice"}) && writer_.has_last(node.input(0))) {
            inputs[0] = writer_.last(inputs[0]);
        } else {
            return false;
        }
        if (!node.is({"Slice"})) {
            move(node, inputs, integer_attribute("axis", moved_axis(node.integer("axis", 0))));
            return true;
        }
        Integers axes = integers(node.input(3));
        if (axes.empty()) return false;
        std::ranges::transform(axes, axes.begin(), moved_axis);
        inputs[3] = add_integers(axes);
        move(node, inputs);
        return true;
    }

    Name add_integers(const Integers& values) {
        return writer_.add_constant({reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]},
                                    Type::int64);
    }

    bool shape_of(const Node& node) {
        if (!node.is({"Shape"})) return false;
        const auto place = [](std::int64_t given) {
            return std::clamp<std::int64_t>(given < 0 ? given + 4 : given, 0, 4);
        };
        Integers axes;
        for (std::int64_t axis = place(node.integer("start", 0)); axis < place(node.integer("end", 4)); ++axis)
            axes.push_back(moved_axis(axis));
        const Name sizes = writer_.new_name("shape");
        writer_.add("Shape", {writer_.last(node.input(0))}, {sizes});
        writer_.add("Gather", {sizes, add_integers(axes)}, node.outputs);
        return true;
    }

    bool pooling(const Node& node) {
        const Name input = writer_.last(node.input(0));
        if (!is_float(node.input(0))) return false;
        if (node.is({"MaxPool"}) && node.outputs.size() == 1 && node.integer("ceil_mode", 0) == 0) {
            const std::optional<Windows> windows = windows_of(node, node.integers("kernel_shape"));
            if (windows) add_step("MaxPooling", max_pool_step(*windows), {input}, writer_.make_last(node.outputs[0]));
            return windows.has_value();
        }
        Integers axes = node.is({"ReduceMean"}) ? node.integers("axes", integers(node.input(1))) : Integers();
        std::ranges::transform(axes, axes.begin(), moved_axis);
        if (!node.is({"GlobalAveragePool"}) && axes != Integers{1, 2} && axes != Integers{2, 1}) return false;
        const bool keeps_axes = node.integer("keepdims", 1) != 0;
        add_step("ChannelMean", mean_step(keeps_axes), {input},
                 keeps_axes ? writer_.make_last(node.outputs[0]) : node.outputs[0]);
        pooled_.insert(node.outputs[0]);
        return true;
    }

    bool resizing(const Node& node) {
        // A segmenter's last one has few channels, which are quicker apart.
        const auto is_output = [&](const Port& port) { return port.name == node.outputs[0]; };
        if (!node.is({"Resize"}) || node.inputs.size() < 3 || !is_float(node.input(0)) ||
            std::ranges::any_of(graph_.outputs, is_output))
            return false;
        constexpr std::array<Name, 4> grids{"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"};
        const auto grid = std::ranges::find(grids, node.text("coordinate_transformation_mode", grids[0]));
        const Name mode = node.text("mode", "nearest");
        std::vector<float> scales = floats(node.input(2));
        const bool by_sizes = !node.input(3).empty();
        if (by_sizes) scales = {1, 1, 0, 0};
        if (grid == grids.end() ||
            (mode != "linear" && (mode != "nearest" || node.text("nearest_mode", "") != "floor")) ||
            node.integer("antialias", 0) != 0 || node.attributes.contains("axes") ||
            node.text("keep_aspect_ratio_policy", "stretch") != "stretch" || scales.size() != 4 || scales[0] != 1 ||
            scales[1] != 1)
            return false;
        std::vector<Name> inputs{writer_.last(node.input(0))};
        if (by_sizes) inputs.push_back(node.input(3));
        const Resizing resizing{mode == "linear", static_cast<Resizing::Grid>(grid - grids.begin()), scales[2],
                                scales[3]};
        add_step("Resizing", resize_step(resizing), inputs, writer_.make_last(node.outputs[0]));
        return true;
    }

    const Subgraph& graph_;
    std::span<const std::string> left_out_;
    GraphIndex index_;
    EpilogueFinder epilogues_;
    GraphWriter writer_;
    std::vector<Step> steps_;
    std::map<std::string, int> counts_;
    std::unordered_map<const Node*, std::function<void()>> pending_;  ///< The nodes that layers have taken in.
    std::unordered_set<Name> floats_;                                 ///< By their new names.
    std::unordered_set<Name> pooled_;                                 ///< Images of one pixel.
};

}  // namespace

bool can_rewrite(const Contents& contents) {
    std::uint64_t bytes = contents.source.bytes.size();
    for (const auto& [name, file] : contents.data) bytes += file.size();
    constexpr std::uint64_t largest = 1'500'000'000;  // folding constants may add to it, and one file holds 2 GB
    const auto is_layer = [](const Node& node) { return node.is({"Conv", "MatMul", "Gemm"}); };
    return cpu::best_routines() != nullptr && bytes < largest &&
           std::ranges::any_of(contents.model.graph.nodes, is_layer);
}

Rewritten rewrite(std::string_view bytes, const std::string& name, std::span<const std::string> left_out) {
    const Model model = parse_model(bytes, name);
    return Rewriter(model.graph, left_out).run(bytes);
}

}  // namespace sconce::onnx
