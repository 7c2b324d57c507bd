#include "onnx/epilogues.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "onnx/graph_writer.hpp"

namespace sconce::onnx {
namespace {

Name other_input(const Node& node, Name tensor) { return node.input(node.input(0) == tensor ? 1 : 0); }

bool is_near(float value, float wanted) { return std::abs(value - wanted) <= 1e-6F * wanted; }

}  // namespace

EpilogueFinder::EpilogueFinder(const Subgraph& graph, const GraphIndex& index) : index_(index) {
    for (const Node& node : graph.nodes) {
        for (const Name tensor : reads_of(node)) readers_[tensor].push_back(&node);
    }
    for (const Port& output : graph.outputs) readers_.erase(output.name);
}

std::vector<const Node*> EpilogueFinder::readers(Name tensor) const {
    const auto found = readers_.find(tensor);
    return found == readers_.end() ? std::vector<const Node*>() : found->second;
}

const Node* EpilogueFinder::only_reader(Name tensor, Name op) const {
    const std::vector<const Node*> all = readers(tensor);
    return all.size() == 1 && all[0]->is({op}) && !taken_.contains(all[0]) ? all[0] : nullptr;
}

const Node* EpilogueFinder::only_reader(Name tensor, Name op, float operand) const {
    const Node* node = only_reader(tensor, op);
    return node != nullptr && is_near(scalar(other_input(*node, tensor)).value_or(0), operand) ? node : nullptr;
}

std::optional<float> EpilogueFinder::scalar(Name tensor) const {
    const Constant* constant = index_.constant(tensor);
    const std::vector<float> values =
        constant != nullptr && constant->shape.size() < 2 ? constant->floats() : std::vector<float>();
    return values.size() == 1 ? std::optional(values[0]) : std::nullopt;
}

std::optional<Nonlinearity> EpilogueFinder::function_of(const Node& node) const {
    using enum Nonlinearity::Kind;
    if (node.is({"Relu"})) return Nonlinearity{relu};
    if (node.is({"Sigmoid"})) return Nonlinearity{sigmoid};
    if (node.is({"HardSwish"})) return Nonlinearity{hardswish};
    if (node.is({"LeakyRelu"})) return Nonlinearity{leaky_relu, node.number("alpha", 0.01F)};
    if (node.is({"Gelu"}) && node.text("approximate", "none") == "none") return Nonlinearity{gelu};
    if (node.is({"HardSigmoid"}) && is_near(node.number("alpha", 0.2F), 1.0F / 6) &&
        is_near(node.number("beta", 0.5F), 0.5F))
        return Nonlinearity{hardsigmoid};
    if (!node.is({"Clip"})) return std::nullopt;
    const std::optional<float> low = node.input(1).empty() ? node.number("min", -INFINITY) : scalar(node.input(1));
    const std::optional<float> high = node.input(2).empty() ? node.number("max", INFINITY) : scalar(node.input(2));
    return low && high ? std::optional(Nonlinearity{clamp, *low, *high}) : std::nullopt;
}

/// x * (erf(x / sqrt 2) + 1) * 0.5, as opsets before 20 have it.
std::vector<const Node*> EpilogueFinder::spelt_out_gelu(Name tensor) const {
    const std::vector<const Node*> both = readers(tensor);
    if (both.size() != 2 || !both[0]->is({"Div"}) ||
        !is_near(scalar(both[0]->input(1)).value_or(0), std::numbers::sqrt2_v<float>))
        return {};
    std::vector<const Node*> nodes{both[0]};
    const auto then = [&](const Node* next) { return nodes.emplace_back(next) != nullptr; };
    const auto value = [&] { return nodes.back()->outputs.at(0); };
    if (!then(only_reader(value(), "Erf")) || !then(only_reader(value(), "Add", 1))) return {};
    const Node* half_first = only_reader(value(), "Mul", 0.5F);
    if (half_first != nullptr) then(half_first);
    if (!then(only_reader(value(), "Mul")) || nodes.back() != both[1]) return {};
    return half_first != nullptr || then(only_reader(value(), "Mul", 0.5F)) ? nodes : std::vector<const Node*>();
}

bool EpilogueFinder::take_activation(Tail& tail) const {
    std::vector<const Node*> nodes = readers(tail.output());
    std::optional<Nonlinearity> function = nodes.empty() ? std::nullopt : function_of(*nodes[0]);
    if (nodes.size() == 2 && function) {
        // The input times its own sigmoid.
        const bool is_gate = function->kind == Nonlinearity::sigmoid || function->kind == Nonlinearity::hardsigmoid;
        if (!is_gate || only_reader(nodes[0]->outputs.at(0), "Mul") != nodes[1]) return false;
        function->kind = function->kind == Nonlinearity::sigmoid ? Nonlinearity::silu : Nonlinearity::hardswish;
    } else if (nodes.size() != 1) {
        nodes = spelt_out_gelu(tail.output());
        function = Nonlinearity{Nonlinearity::gelu};
    }
    if (nodes.empty() || !function) return false;
    tail.epilogue.function = *function;
    tail.nodes.insert(tail.nodes.end(), nodes.begin(), nodes.end());
    return true;
}

bool EpilogueFinder::take_residual(Tail& tail, const Wanted& wanted) const {
    const Node* sum = only_reader(tail.output(), "Add");
    if (sum == nullptr || !wanted.residual(other_input(*sum, tail.output()))) return false;
    tail.residual = other_input(*sum, tail.output());
    tail.nodes.push_back(sum);
    return true;
}

Tail EpilogueFinder::take_tail(const Node& layer, const Wanted& wanted) {
    Tail tail;
    tail.nodes = {&layer};
    if (const Node* sum = wanted.bias > 0 ? only_reader(tail.output(), "Add") : nullptr) {
        const Constant* bias = index_.constant(other_input(*sum, tail.output()));
        if (bias != nullptr && bias->shape == Shape{wanted.bias}) tail.bias = bias->floats();
        if (!tail.bias.empty()) tail.nodes.push_back(sum);
    }
    const bool sums_first = take_residual(tail, wanted);
    if (wanted.activation && take_activation(tail) && !sums_first)
        tail.epilogue.residual_last = take_residual(tail, wanted);
    taken_.insert(tail.nodes.begin(), tail.nodes.end());
    return tail;
}

}  // namespace sconce::onnx
