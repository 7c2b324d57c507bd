#include "onnx/facts.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"

namespace sconce::onnx {
namespace {

using Source = OutputFacts::Source;

/// Which operator each tensor ends in. Whatever is not certain is unknown. Nodes come after those that they read.
class Sources {
public:
    explicit Sources(const Subgraph& graph) : index_(graph) {
        for (const Constant& constant : graph.constants) constants_.insert(constant.name);
        for (const Node& node : graph.nodes) add(node);
    }

    Source of(Name tensor) const { return sources_.contains(tensor) ? sources_.at(tensor) : Source::unknown; }

private:
    void add(const Node& node) {
        const auto is_fixed = [&](Name input) { return input.empty() || constants_.contains(input); };
        if (node.is({"Constant"}) ||
            (!node.inputs.empty() && !node.is({"If", "Loop"}) && std::ranges::all_of(node.inputs, is_fixed))) {
            constants_.insert(node.outputs.begin(), node.outputs.end());
        } else if (node.is({"Split"})) {
            for (const Name output : node.outputs) sources_[output] = of(node.input(0));
        } else if (!node.outputs.empty()) {
            sources_[node.outputs[0]] = made_by(node);
        }
    }

    Source made_by(const Node& node) const {
        if (node.is({"Softmax"})) return Source::softmax;
        if (node.is({"LogSoftmax"})) return Source::log_softmax;
        if (node.is({"Sigmoid"})) return Source::sigmoid;
        if (node.is({"ArgMax"})) return Source::argmax;
        const Source before = of(node.input(0));
        if (node.is({"Concat"})) {
            const bool alike = std::ranges::all_of(node.inputs, [&](Name input) { return of(input) == before; });
            return alike ? before : Source::unknown;
        }
        if (node.is({"Identity", "Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Slice", "Gather", "Expand",
                     "Tile", "Dropout", "DepthToSpace"}))
            return before;
        if (node.is({"Cast"})) {
            const std::optional<Type> type = element_type(node.integer("to", 0));
            const bool is_float = type == Type::float32 || type == Type::float16 || type == Type::float64;
            return is_float || before == Source::argmax ? before : Source::unknown;
        }
        if (node.is({"DequantizeLinear"})) return before_quantising(index_.maker(node.input(0)));
        if (node.is({"Resize", "Upsample"}) && node.text("mode", "nearest") == "nearest") return before;
        if (node.is({"Resize", "Upsample", "ReduceMean", "ReduceMax", "AveragePool", "MaxPool", "GlobalAveragePool",
                     "GlobalMaxPool"}))
            return before == Source::argmax ? Source::unknown : before;
        // A filter that smooths probabilities gives probabilities.
        if (node.is({"Conv", "ConvTranspose", "Gemm", "MatMul"}) && constants_.contains(node.input(1)))
            return before == Source::unknown || before == Source::linear ? Source::linear : Source::unknown;
        if (node.is({"Exp"}) && before == Source::log_softmax) return Source::softmax;
        return stays_linear(node) ? Source::linear : Source::unknown;
    }

    /// A range that starts at zero may stand for a ReLU, so what comes out of it is not known to be linear.
    Source before_quantising(const Node* quantiser) const {
        if (quantiser == nullptr || !quantiser->is({"QuantizeLinear"})) return Source::unknown;
        const Source source = of(quantiser->input(0));
        if (source != Source::linear) return source;
        const Constant* zero = index_.constant(quantiser->input(2));
        if (zero == nullptr) return Source::unknown;
        const std::int64_t point = !zero->data.empty() ? zero->data[0] : (zero->listed.empty() ? 0 : zero->listed[0]);
        return static_cast<std::uint8_t>(point) == (zero->type == Type::int8 ? 0x80 : 0) ? Source::unknown : source;
    }

    bool stays_linear(const Node& node) const {
        const bool first = of(node.input(0)) == Source::linear;
        const bool second = of(node.input(1)) == Source::linear;
        if (node.is({"Add", "Sub"}) && first && second) return true;
        if (node.is({"Add", "Mul"}) && second) return constants_.contains(node.input(0));
        return first && node.is({"Add", "Sub", "Mul", "Div", "BatchNormalization"}) &&
               constants_.contains(node.input(1));
    }

    GraphIndex index_;
    std::unordered_set<Name> constants_;
    std::unordered_map<Name, Source> sources_;
};

void refuse_training_mode(const Subgraph& graph, const std::string& name) {
    const GraphIndex index(graph);
    const auto is_nonzero = [&](Name input) {
        const Constant* constant = index.constant(input);
        return constant != nullptr && (constant->data.find_first_not_of('\0') != Name::npos ||
                                       std::ranges::any_of(constant->listed, std::identity()));
    };
    for (const Node& node : graph.nodes) {
        const bool drops =
            node.is({"Dropout"}) && is_nonzero(node.input(2)) && (node.input(1).empty() || is_nonzero(node.input(1)));
        if (!drops &&
            !(node.is({"BatchNormalization"}) && node.outputs.size() > 1 && index.constant(node.input(3)) != nullptr))
            continue;
        fail(SCONCE_ERROR_MODEL, name, " was saved in training mode: its ", node.op,
             " is active, so its answers would vary. Call model.eval() before exporting it");
    }
}

Precision precision_of(const Model& model) {
    bool is_quantised = false;
    model.for_each_node([&](const Node& node) {
        is_quantised |= node.op.starts_with("QLinear") || node.op.ends_with("Integer") || node.op == "DequantizeLinear";
    });
    if (is_quantised) return Precision::int8;
    // Most of its weights decide. A model in FP32 may take or give halves, and one in FP16 keeps some floats.
    double halves = 0;
    const auto count = [&](const Constant& constant) {
        double elements = 1;
        for (const std::int64_t size : constant.shape) elements *= static_cast<double>(size);
        halves += constant.type == Type::float16 ? elements : (constant.type == Type::float32 ? -elements : 0);
    };
    std::ranges::for_each(model.graph.constants, count);
    for (const Node& node : model.graph.nodes) {
        for (const auto& [key, attribute] : node.attributes) std::ranges::for_each(attribute.constants, count);
    }
    return halves > 0 ? Precision::fp16 : Precision::fp32;
}

Type type_of(const Port& port, const char* role, const std::string& name) {
    if (port.type) return *port.type;
    fail(SCONCE_ERROR_MODEL, name, " has the ", role, " \"", port.name,
         "\", which is not a tensor of floats, signed whole numbers or bytes. Export it with plain tensors");
}

/// A free batch is read as one image. A free width or height leaves no example, and trials find the form.
void read_example(const Port& input, NetworkFacts& facts) {
    Shape shape = input.shape.value_or(Shape());
    if (shape.size() == 4) facts.fixed_batch = std::max<std::int64_t>(shape[0], 0);
    if (shape.size() > 1 && shape.size() != 3 && shape[0] == Port::any) shape[0] = 1;
    if (shape.empty() || std::ranges::count(shape, Port::any) > 0) return;
    facts.example = shape;
    facts.built_in_size = "its input's shape is fixed";
}

}  // namespace

NetworkFacts read_facts(const Model& model, const std::string& name) {
    model.for_each_graph([&](const Subgraph& graph) { refuse_training_mode(graph, name); });
    const Subgraph& graph = model.graph;
    if (graph.inputs.empty() || graph.outputs.empty())
        fail(SCONCE_ERROR_MODEL, name, " has no ", graph.inputs.empty() ? "input" : "output", ". Export it again");
    NetworkFacts facts;
    for (const Port& input : graph.inputs)
        facts.inputs.push_back({std::string(input.name), type_name(type_of(input, "input", name))});
    facts.example_type = type_of(graph.inputs[0], "input", name);
    read_example(graph.inputs[0], facts);
    const Sources sources(graph);
    for (const Port& output : graph.outputs) {
        type_of(output, "output", name);
        facts.outputs.push_back({sources.of(output.name)});
    }
    facts.precision = precision_of(model);
    if (facts.precision == Precision::fp32) facts.tf32 = NetworkFacts::Tf32::on_request;  // its matrix products too
    return facts;
}

bool has_unsigned_quantisation(const Model& model) {
    const GraphIndex index(model.graph);
    return std::ranges::any_of(model.graph.nodes, [&](const Node& node) {
        const Constant* zero = index.constant(node.input(2));
        return node.is({"QuantizeLinear"}) && zero != nullptr && zero->type == Type::uint8;
    });
}

}  // namespace sconce::onnx
