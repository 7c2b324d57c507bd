#include "task/detect/box_parts.hpp"

#include <algorithm>

#include "task/outputs.hpp"

namespace sconce {
namespace {

/// How many values `other` has for each row of `boxes`. Zero if it has other rows.
std::int64_t columns_beside(const Tensor& other, const Tensor& boxes) {
    const std::size_t rank = boxes.shape.size();
    if (&other == &boxes || (other.shape.size() != rank && other.shape.size() + 1 != rank)) return 0;
    if (!std::equal(boxes.shape.begin(), boxes.shape.end() - 1, other.shape.begin())) return 0;
    return other.shape.size() == rank ? other.shape.back() : 1;
}

class PartFinder {
public:
    PartFinder(const Tensors& outputs, const Tensor& boxes, const Recipe& recipe)
        : outputs_(outputs), boxes_(boxes), recipe_(recipe) {}

    /// Null if the scores are a column of the boxes, or absent.
    const Tensor* scores(bool queries) const {
        if (boxes_.shape.back() > 4) return nullptr;
        const Tensor* named_ids = apart(find_output(outputs_, ids_role([](const Tensor&) { return false; })));
        OutputRole role{"score",
                        recipe_.output.score,
                        {"scores", "det_scores", "pred_scores", "pred_logits", "logits"},
                        [&](const Tensor& other) {
                            return !queries && &other != named_ids && is_vector(other) && is_float(other);
                        }};
        if (const Tensor* found = find_output(outputs_, role)) return apart(found);

        // A further output with a row for each box may as well hold features, unless something speaks for it.
        const std::int64_t labels = std::ssize(recipe_.labels);
        const bool is_needed = queries || recipe_.output.tensor.empty();
        role.has_the_labels = [&](const Tensor& other) {
            return labels > 0 && (columns(other) == labels || (queries && columns(other) == labels + 1));
        };
        role.suits = [&](const Tensor& other) {
            return is_float(other) && &other != named_ids && columns(other) > 0 &&
                   (is_needed || role.has_the_labels(other));
        };
        return !queries && ids(nullptr, false) != nullptr ? nullptr : find_output(outputs_, role);
    }

    const Tensor* ids(const Tensor* scores, bool floats) const {
        const auto is_ids = [&](const Tensor& other) {
            return is_vector(other) && !is_float(other) && !is_a_count(other);
        };
        OutputRole role = ids_role(is_ids);
        // detectron2 ends its outputs with the image's height and width.
        role.has_the_labels = [&](const Tensor& other) {
            return &other != &outputs_.back() || other.shape != Shape{2};
        };
        if (const Tensor* found = find_output(outputs_, role)) return apart(found);
        role.suits = [&](const Tensor& other) {
            return floats && &other != scores && is_vector(other) && is_float(other);
        };
        return find_output(outputs_, role);
    }

    Tensor table(const Tensor& part, int batch, bool is_one_column) const {
        if (is_one_column ? !is_vector(part) : columns(part) == 0)
            refuse_output(part, recipe_, "boxes [N, 4] with scores [N] and labels [N], or with scores [N, classes]");
        return as_table(part.shape.size() < boxes_.shape.size() ? part.with_axis(part.shape.size()) : part, batch);
    }

    /// As [images, rows, height, width]. Without a shape if there are none.
    Tensor masks(int batch) const {
        const Tensor* found = find_output(
            outputs_, {"masks", "", {"masks", "pred_masks"}, [&](const Tensor& other) {
                           return other.shape.size() == 4 && is_float(other) && has_a_mask_a_row(other) &&
                                  std::count_if(outputs_.begin(), outputs_.end(),
                                                [](const Tensor& one) { return one.shape.size() == 4; }) == 1;
                       }});
        if (found == nullptr) return {};
        if (found->shape.size() != 4 || !is_float(*found) || !has_a_mask_a_row(*found) || found->shape[2] == 0 ||
            found->shape[3] == 0) {
            refuse_output(*found, recipe_,
                          "floating-point masks of shape [N, 1, height, width], or output.masks set to false");
        }
        return boxes_.shape.size() == 2 && batch == 1 ? found->without_axis(1).with_axis(0) : *found;
    }

private:
    std::int64_t columns(const Tensor& other) const { return columns_beside(other, boxes_); }
    bool is_vector(const Tensor& other) const { return columns(other) == 1; }
    static bool is_a_count(const Tensor& other) { return other.name.starts_with("num"); }

    bool has_a_mask_a_row(const Tensor& masks) const {
        const Shape& rows = boxes_.shape;
        return rows.size() > 1 && masks.shape[0] == rows[0] && masks.shape[1] == (rows.size() == 3 ? rows[1] : 1);
    }

    /// A recipe that names the boxes' own output says that no other holds this part.
    const Tensor* apart(const Tensor* found) const { return found == &boxes_ ? nullptr : found; }

    OutputRole ids_role(const OutputTest& suits) const {
        return {"classes",
                recipe_.output.classes,
                {"labels", "classes", "pred_classes", "pred_labels", "det_classes", "class_ids"},
                suits};
    }

    const Tensors& outputs_;
    const Tensor& boxes_;
    const Recipe& recipe_;
};

}  // namespace

Tensor as_table(Tensor rows, int batch) {
    while (!rows.shape.empty() && rows.shape.size() < 3) rows = rows.with_axis(batch == 1 ? 0 : 1);
    return rows;
}

bool is_map(const Tensor& tensor) {
    return tensor.shape.size() == 4 && is_float(tensor) && tensor.shape[1] > 0 && tensor.shape[2] > 0 &&
           tensor.shape[3] > 0;
}

const Tensor& boxes_output(const Tensors& outputs, const Recipe& recipe, std::int64_t least, std::int64_t most) {
    const auto has_the_columns = [&](const Tensor& output) {
        const Shape& shape = output.shape;
        return !shape.empty() && shape.size() <= 3 && shape.back() >= least && shape.back() <= most;
    };
    // The scores of four boxes have a box's shape, but one dimension less than the boxes.
    std::size_t rank = 0;
    for (const Tensor& output : outputs) rank = has_the_columns(output) ? std::max(rank, output.shape.size()) : rank;
    const std::int64_t labels = std::ssize(recipe.labels);
    return main_output(outputs,
                       {"tensor",
                        recipe.output.tensor,
                        {"boxes", "pred_boxes", "dets", "det_boxes", "bboxes"},
                        [&](const Tensor& output) { return has_the_columns(output) && output.shape.size() == rank; },
                        [&](const Tensor& output) { return is_float(output) && output.shape.back() != labels; }});
}

std::vector<const Tensor*> row_vectors(const Tensors& outputs, const Tensor& boxes) {
    std::vector<const Tensor*> found;
    for (const Tensor& other : outputs) {
        if (!boxes.shape.empty() && is_float(other) && columns_beside(other, boxes) == 1) found.push_back(&other);
    }
    return found;
}

bool read_parts(const Tensors& outputs, const Tensor& boxes, const Recipe& recipe, int batch, bool queries,
                BoxTable& parts) {
    const Tensor table = as_table(boxes, batch);
    if (table.shape.size() != 3 || table.shape[0] != batch || table.shape[2] < 4 || table.shape[2] > 5) return false;
    const PartFinder finder(outputs, boxes, recipe);
    const Tensor* scores = finder.scores(queries);
    const Tensor* ids = queries ? nullptr : finder.ids(scores, scores != nullptr || table.shape[2] == 5);
    if (scores == nullptr && ids == nullptr) return false;
    parts.boxes = table.narrow(2, 0, 4);
    if (table.shape[2] == 5) parts.scores = table.narrow(2, 4, 1);
    if (scores != nullptr) parts.scores = finder.table(*scores, batch, ids != nullptr);
    if (ids != nullptr) parts.ids = finder.table(*ids, batch, true);
    if (!queries && recipe.output.masks) parts.maps = finder.masks(batch);
    return true;
}

}  // namespace sconce
