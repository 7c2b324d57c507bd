// What a graph has kept of its example's shape as constants. It then runs on other shapes, and gives wrong answers.
#include <set>
#include <unordered_set>

#include "base/text.hpp"
#include "torchscript/graph.hpp"

namespace sconce {
namespace {

using torch::jit::Value;

/// The numbers in a constant that holds a few. Empty for any other value.
std::vector<double> numbers_in(const Value* value) {
    constexpr std::int64_t few = 8;
    const auto constant = torch::jit::toIValue(value);
    std::vector<double> numbers;
    if (!constant) return numbers;
    if (constant->isInt() || constant->isDouble()) numbers.push_back(constant->toScalar().toDouble());
    if (constant->isIntList()) {
        for (const std::int64_t number : constant->toIntVector()) numbers.push_back(static_cast<double>(number));
    }
    if (!constant->isTensor()) return numbers;
    const at::Tensor& tensor = constant->toTensor();
    if (!tensor.defined() || tensor.numel() > few || tensor.is_quantized() || tensor.layout() != c10::kStrided)
        return numbers;
    const at::Tensor doubles = tensor.to(c10::kDouble).contiguous();
    return {doubles.const_data_ptr<double>(), doubles.const_data_ptr<double>() + doubles.numel()};
}

bool has_number(const Node* node, std::size_t place, double wanted) {
    const std::vector<double> numbers =
        place < node->inputs().size() ? numbers_in(node->input(place)) : std::vector<double>();
    return !numbers.empty() && numbers[0] == wanted;
}

/// Whether the first axis of its result is no longer that of its input.
bool loses_first_axis(const Node* node) {
    if (is_any_of(node, {"aten::permute"})) return !has_number(node, 1, 0);
    if (is_any_of(node, {"aten::transpose", "aten::movedim"})) return has_number(node, 1, 0) || has_number(node, 2, 0);
    if (is_any_of(node, {"aten::unsqueeze", "aten::stack", "aten::select", "aten::unbind"}))
        return has_number(node, 1, 0);
    return is_any_of(node, {"aten::t", "aten::size", "aten::dim", "aten::len", "aten::numel", "aten::_shape_as_tensor",
                            "prim::dtype", "prim::device", "aten::nonzero", "aten::index", "aten::where"});
}

/// The first place, and the one after the last, that it takes from its input's first axis, if those are constants.
std::optional<std::pair<double, double>> picked_places(const Node* node) {
    constexpr double largest_batch = 1024;
    if (!is_any_of(node, {"aten::select", "aten::slice", "aten::narrow"}) ||
        !node->input(0)->type()->cast<c10::TensorType>() || !has_number(node, 1, 0)) {
        return std::nullopt;
    }
    const std::vector<double> first = node->input(2)->mustBeNone() ? std::vector{0.0} : numbers_in(node->input(2));
    if (first.empty()) return std::nullopt;
    if (node->kind() == c10::aten::select) return std::pair(first[0], first[0] + 1);
    const std::vector<double> last = numbers_in(node->input(3));
    if (last.empty()) return std::nullopt;
    const double end = last[0] + (node->kind() == c10::aten::narrow ? first[0] : 0);
    return end > first[0] && end <= largest_batch ? std::optional(std::pair(first[0], end)) : std::nullopt;
}

/// A trace unrolls a loop over the images of a batch, and leaves each image's place as a constant.
std::int64_t most_images(JitGraph& graph) {
    if (graph.inputs().size() < 2) return 0;
    std::unordered_set<const Value*> batches{graph.inputs()[1]};
    std::set<std::pair<double, double>> picks;
    for (const Node* node : all_nodes(graph.block())) {
        if (std::ranges::none_of(node->inputs(), [&](const Value* input) { return batches.contains(input); })) continue;
        const auto places = batches.contains(node->input(0)) ? picked_places(node) : std::nullopt;
        if (places) picks.insert(*places);
        if (!loses_first_axis(node)) batches.insert(node->outputs().begin(), node->outputs().end());
    }
    // Of the picks that start at one place, the shortest comes first, and counts.
    double served = 0;
    for (const auto& [first, end] : picks) {
        if (first == served) served = end;
    }
    return picks.empty() ? 0 : std::max<std::int64_t>(static_cast<std::int64_t>(served), 1);
}

/// Smaller numbers are as likely to be a stride, and 255 to be a level.
bool is_telling(double side) { return side > 32 && side != 255; }

std::string built_in_size(JitGraph& graph, double height, double width) {
    const auto is_side = [&](double number) { return is_telling(number) && (number == height || number == width); };
    bool after_layer = false;
    for (const Node* node : all_nodes(graph.block())) {
        const std::string_view kind = node->kind().toQualString();
        after_layer |= kind.find("conv") != std::string_view::npos || kind.ends_with("linear");
        if (kind.find("upsample_") != std::string_view::npos) {
            const std::vector<double> size = numbers_in(node->input(1));
            // A network that first resizes its input takes any size.
            if (!after_layer && !size.empty()) return "";
            if (size == std::vector{height, width}) return "it resizes its maps to that size";
        }
        if (!after_layer || !is_any_of(node, {"aten::mul", "aten::mul_", "aten::clamp", "aten::clamp_"})) continue;
        const std::vector<double> numbers = numbers_in(node->inputs().back());
        if (!numbers.empty() && std::ranges::all_of(numbers, is_side))
            return cat("it computes with the constant ", numbers[0]);
    }
    return "";
}

}  // namespace

void find_built_in_shapes(JitGraph& graph, NetworkFacts& facts) {
    facts.most_images = most_images(graph);
    const Shape& shape = facts.example;
    if (shape.size() < 2) return;
    const std::size_t width = shape.size() - (shape.size() > 2 && shape.back() <= 4 ? 2 : 1);
    facts.built_in_size =
        built_in_size(graph, static_cast<double>(shape[width - 1]), static_cast<double>(shape[width]));
}

}  // namespace sconce
