#include "load/golden_answer.hpp"

#include <algorithm>
#include <cmath>

namespace sconce {
namespace {

struct Tolerance {
    bool rough;

    /// Values above one, such as logits and distances, are held to a share of `size`.
    bool allows(double found, double wanted, double size) const {
        return std::abs(found - wanted) <= (rough ? 3e-2 : 1e-3) * std::max(std::abs(size), 1.0);
    }

    bool allows(const Item& found, const Item& wanted) const {
        const double reach = rough ? 2 + 0.02 * std::max(wanted.width, wanted.height) : 0.5;
        const auto is_near = [&](double a, double b) { return std::abs(a - b) <= reach; };
        return found.id == wanted.id && allows(found.score, wanted.score, wanted.score) && is_near(found.x, wanted.x) &&
               is_near(found.y, wanted.y) && is_near(found.x + found.width, wanted.x + wanted.width) &&
               is_near(found.y + found.height, wanted.y + wanted.height);
    }
};

std::string scores_text(const std::string& what, double found, double wanted) {
    return cat(what, " is ", rounded(found), ", and Python's is ", rounded(wanted));
}

std::string classes_difference(const std::vector<Item>& wanted, const std::vector<Item>& found, Tolerance tolerance) {
    for (const Item& item : wanted) {
        const auto same =
            std::find_if(found.begin(), found.end(), [&](const Item& other) { return other.id == item.id; });
        if (same == found.end()) return cat("Python's class ", item.id, " is not among the best");
        if (!tolerance.allows(same->score, item.score, wanted[0].score))
            return scores_text(cat("the score of class ", item.id), same->score, item.score);
    }
    return "";
}

/// A network that picks its own rows may, in a near tie or at its own threshold, pick others than it did in Python.
std::string boxes_difference(const std::vector<Item>& wanted, const std::vector<Item>& found, Tolerance tolerance) {
    if (wanted.empty()) return found.size() <= 1 ? "" : cat("there are ", found.size(), " boxes, and Python has none");
    const double best = found.empty() ? 0 : found[0].score;
    if (!tolerance.allows(best, wanted[0].score, wanted[0].score))
        return scores_text("the best box's score", best, wanted[0].score);
    const auto matched = std::count_if(wanted.begin(), wanted.end(), [&](const Item& box) {
        return std::any_of(found.begin(), found.end(), [&](const Item& other) { return tolerance.allows(other, box); });
    });
    return 2 * matched >= std::ssize(wanted)
               ? ""
               : cat("only ", matched, " of Python's ", wanted.size(), " best boxes are found");
}

std::string points_difference(const Golden& golden, const ResultBlock& result, const OwnMemory& memory,
                              Tolerance tolerance) {
    if (golden.points.empty()) return "";
    if (!result.mask) return "there is no map, and Python has one";
    const MaskBlock& mask = *result.mask;
    double size = 0;
    for (const Golden::Point& point : golden.points) size = std::max(size, std::abs(point.value));
    const auto wrong = std::count_if(golden.points.begin(), golden.points.end(), [&](const Golden::Point& point) {
        if (point.x >= mask.width || point.y >= mask.height) return true;
        const std::size_t at = std::size_t{point.y} * mask.width + point.x;
        if (result.heat_map) return !tolerance.allows(memory.at<float>(result.heat_map->data)[at], point.value, size);
        return point.value != (mask.bytes_per_pixel == 1 ? memory.at<std::uint8_t>(mask.data)[at]
                                                         : memory.at<std::uint16_t>(mask.data)[at]);
    });
    const double percent = 100.0 * static_cast<double>(wrong) / static_cast<double>(golden.points.size());
    if (percent <= (tolerance.rough ? 3 : 1)) return "";
    return cat("the ", result.heat_map ? "heat map" : "mask", " differs from Python's at ", rounded(percent),
               "% of the points checked");
}

}  // namespace

Recipe recipe_to_compare(Recipe recipe, const Golden& golden) {
    OutputRecipe& output = recipe.output;
    // Python's answer follows the recipe as it is written, and not as opening has completed it.
    if (output.multi_label.value_or(false)) recipe.labels.clear();
    output = parse_recipe(recipe.json, "").output;
    output.multi_label = false;
    output.normalized = output.normalized.value_or(false);
    output.top = 100;
    output.regions = output.masks = output.probabilities = false;
    output.grow_threshold.reset();
    output.iou = 1;
    output.max_boxes = INT32_MAX;
    output.threshold = golden.threshold;
    if (recipe.task.list == SCONCE_LIST_BOXES)
        output.threshold = golden.items.empty() ? 0.1F : static_cast<float>(golden.items.back().score / 2);
    return recipe;
}

std::string answer_difference(const Golden& golden, const ResultBlock& result, const OwnMemory& memory, bool rough) {
    const Tolerance tolerance{rough};
    if (result.classes) return classes_difference(golden.items, *result.classes, tolerance);
    if (result.boxes) return boxes_difference(golden.items, *result.boxes, tolerance);
    if (result.anomaly_score && golden.anomaly_score &&
        !tolerance.allows(*result.anomaly_score, *golden.anomaly_score, *golden.anomaly_score)) {
        return scores_text("the anomaly score", *result.anomaly_score, *golden.anomaly_score);
    }
    return points_difference(golden, result, memory, tolerance);
}

}  // namespace sconce
