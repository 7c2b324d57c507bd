#include "task/detect/meaning.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/detect/box_parts.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// A box may reach a little past the input.
constexpr float usual_share = 1.5F;

/// Whether it is [1, rows, 4], with values between 0 and 1.
bool holds_shares(const Prober& prober, const Tensor& output) {
    return output.shape.size() == 3 && output.shape[2] == 4 && prober.range_of(output).in_unit();
}

/// Of two floating-point outputs with a value for each box, the one with whole numbers alone holds the class ids.
void name_float_ids(Recipe& recipe, const Prober& prober) {
    OutputRecipe& output = recipe.output;
    const bool has_parts =
        output.layout == Layout::boxes || output.layout == Layout::torchvision || output.layout == Layout::end_to_end;
    if (!has_parts || !output.score.empty() || !output.classes.empty() || prober.first.size() < 3) return;
    const Tensor& boxes = boxes_output(prober.first, recipe, 4, 4);
    const std::vector<const Tensor*> vectors = row_vectors(prober.first, boxes);
    if (vectors.size() != 2) return;
    const bool is_first = prober.range_of(*vectors[0]).whole;
    if (is_first != prober.range_of(*vectors[1]).whole) output.classes = vectors[is_first ? 0 : 1]->name;
}

/// The logits of four classes have the boxes' shape, but not their range.
void name_shares(OutputRecipe& output, const Prober& prober) {
    if (!gives_shares(output.layout) || !output.tensor.empty()) return;
    const auto is_one = [&](const Tensor& tensor) { return holds_shares(prober, tensor); };
    if (std::count_if(prober.first.begin(), prober.first.end(), is_one) == 1)
        output.tensor = output_that(prober.first, is_one)->name;
}

/// Most queries find nothing. With softmax they say so in the last class, and with sigmoids by low logits alone.
std::optional<Activation> activation_shown(const std::vector<float>& logits, std::int64_t classes,
                                           bool has_all_labels) {
    const std::int64_t queries = std::ssize(logits) / classes;
    std::int64_t last_wins = 0;
    std::int64_t all_low = 0;
    std::int64_t sure_of_last = 0;
    for (std::int64_t query = 0; query < queries; ++query) {
        const float* row = logits.data() + query * classes;
        const float* best = std::max_element(row, row + classes);
        const bool is_last = best == row + classes - 1;
        last_wins += is_last ? 1 : 0;
        sure_of_last += is_last && *best > 0 ? 1 : 0;
        all_low += *best < -2 ? 1 : 0;
    }
    const auto are_most = [&](std::int64_t count) { return 3 * count > 2 * queries; };
    if (classes == 1 || (are_most(all_low) && (has_all_labels || !are_most(last_wins)))) return Activation::sigmoid;
    return are_most(sure_of_last) ? std::optional(Activation::softmax) : std::nullopt;
}

void settle_queries(Recipe& recipe, const Prober& prober, const BoxTable& parts) {
    OutputRecipe& output = recipe.output;
    if (parts.scores.name == parts.boxes.name) {
        const bool may_be_two = !parts.ids.shape.empty() && (recipe.labels.empty() || recipe.labels.size() == 2);
        output.class_scores = may_be_two && !prober.range_of(parts.ids).whole;
        return;
    }
    const std::vector<float> values = prober.read(parts.scores);
    const std::int64_t classes = parts.scores.shape[2];
    const ScoreKind proven = prober.proven_kind(parts.scores);
    const ValueRange seen = prober.range_of(parts.scores);
    const bool has_no_object =
        proven == ScoreKind::exclusive || (classes > 1 && adds_up(values, classes, 1, 1, prober.half));
    if (are_probabilities(proven) ||
        (proven == ScoreKind::open && seen.in_unit() && (seen.count >= 32 || has_no_object))) {
        if (output.activation.value_or(Activation::none) != Activation::none)
            refuse_second_activation(recipe, parts.scores);
        output.activation = Activation::none;
        output.no_object = has_no_object;
    }
    if (output.activation || parts.layout == Layout::rt_detr) return;
    const std::optional<Activation> shown = activation_shown(values, classes, classes == std::ssize(recipe.labels));
    // `parts` has an activation if the labels leave one column for no object.
    output.activation = parts.activation ? parts.activation : shown;
    if (output.activation && shown.value_or(*output.activation) == output.activation) return;
    fail(SCONCE_ERROR_RECIPE, "the network gives ", classes,
         " logits for each query, and nothing shows how they become scores. ", queries_advice());
}

void check_scores(const Recipe& recipe, const Prober& prober, const BoxTable& parts) {
    std::vector<float> values = prober.read(parts.scores);
    const std::vector<float> objectness = prober.read(parts.objectness);
    values.insert(values.end(), objectness.begin(), objectness.end());
    ValueRange seen;
    seen.add(values);
    const ScoreKind proven = parts.scores.name != parts.boxes.name ? prober.proven_kind(parts.scores) : ScoreKind::open;
    const bool are_logits = proven == ScoreKind::logits;
    if (parts.activation != Activation::none) {
        const bool look_so = !are_logits && seen.in_unit() && seen.count >= 32 && seen.lowest < seen.highest;
        if (recipe.output.activation && (are_probabilities(proven) || look_so))
            refuse_second_activation(recipe, parts.scores);
    } else if (std::any_of(values.begin(), values.end(),
                           [](float value) { return value < INFINITY && is_no_probability(value); })) {
        fail(SCONCE_ERROR_RECIPE, "the boxes' scores go ", seen.text(), ", but must lie between 0 and 1. ",
             box_scores_advice());
    } else if (are_logits && !recipe.output.activation && (seen.count == 0 || !seen.in_unit())) {
        fail(SCONCE_ERROR_RECIPE, "the network's \"", parts.scores.name, "\" has no activation. ", box_scores_advice());
    }
}

/// Centres and sizes that are read as corners often end before they start.
void check_corners(const Prober& prober, const BoxTable& parts) {
    if (parts.coordinates != Coordinates::xyxy || parts.scores.shape.empty() || parts.scores.shape[2] != 1) return;
    const std::vector<float> boxes = prober.read(parts.boxes);
    const std::vector<float> scores = prober.read(parts.scores);
    std::size_t used = 0;
    std::size_t reversed = 0;
    for (std::size_t row = 0; row < scores.size(); ++row) {
        if (!(scores[row] > 0)) continue;
        ++used;
        reversed += boxes[4 * row + 2] < boxes[4 * row] || boxes[4 * row + 3] < boxes[4 * row + 1] ? 1 : 0;
    }
    if (4 * reversed <= used) return;
    fail(SCONCE_ERROR_RECIPE, reversed, " of the network's ", used,
         " boxes end before they start, so their numbers are no corners. For centres and sizes, ",
         add_line(R"("layout": "boxes", "coordinates": "cxcywh")"), R"(. RT-DETR has the layout "rt-detr")");
}

/// Whether the rows' centres, as shares of the input, lie where their cells do.
bool follows_cells(const std::vector<float>& boxes, const CellLevels& levels, std::int64_t width) {
    double distance = 0;
    for (int row = 0; row < levels.cells[0]; ++row) {
        const double cell = (row % levels.columns[0] + 0.5) * CellLevels::first_stride / static_cast<double>(width);
        distance += std::abs(boxes[4 * static_cast<std::size_t>(row)] - cell);
    }
    return distance < 0.1 * levels.cells[0];
}

/// Whether a table of [1, rows, columns] has a row for each of YOLOX's cells, and starts with offsets from them.
bool holds_offsets(const Prober& prober, const Tensor& table) {
    const CellLevels levels = cell_levels(table.shape[1], prober.width, prober.height);
    if (levels.count == 0) return false;
    const ValueRange centres = prober.range_of(table.narrow(2, 0, 2));
    const ValueRange sizes = prober.range_of(table.narrow(2, 2, 2));
    return centres.within(-farthest_offset, farthest_offset) && sizes.highest <= largest_log_size &&
           !(centres.within(0, 0) && sizes.within(0, 0)) &&
           !follows_cells(prober.read(table.narrow(2, 0, 4)), levels, prober.width);
}

/// Returns whether the rows hold offsets.
bool settle_offsets(OutputRecipe& output, const Prober& prober, const BoxTable& parts) {
    if (parts.layout != Layout::yolox && (parts.layout != Layout::yolov5 || output.normalized)) return false;
    if (!output.decoded) {
        // Rows of zeros show nothing, and then the layout's name decides.
        const ValueRange seen = prober.range_of(parts.boxes);
        const bool is_blank = seen.within(0, 0) || prober.width == 0;
        const bool fits = cell_levels(parts.boxes.shape[1], prober.width, prober.height).count > 0;
        const bool is_small = seen.within(-farthest_offset, farthest_offset);
        output.decoded = parts.layout == Layout::yolox && (is_blank || (is_small && !fits))
                             ? false
                             : !holds_offsets(prober, parts.boxes);
    }
    if (*output.decoded) return false;
    if (prober.width > 0 && cell_levels(parts.boxes.shape[1], prober.width, prober.height).count == 0) {
        fail(SCONCE_ERROR_RECIPE, "the network's ", parts.boxes.shape[1],
             " rows are not YOLOX's cells for an input of ", prober.width, " x ", prober.height,
             ". Export it with decode_in_inference, and ", add_line(R"("decoded": true)"));
    }
    output.layout = Layout::yolox;
    output.normalized = false;
    return true;
}

void settle_units(Recipe& recipe, const Prober& prober, const BoxTable& parts) {
    OutputRecipe& output = recipe.output;
    ValueRange seen = prober.range_of(parts.boxes);
    const bool are_shares = output.normalized.value_or(gives_shares(parts.layout));
    if (are_shares && seen.highest > largest_share) {
        // Rows that are not in use may hold anything.
        const std::vector<float> boxes = prober.read(parts.boxes);
        if (2 * std::count_if(boxes.begin(), boxes.end(), [](float value) { return value > largest_share; }) >
            std::ssize(boxes)) {
            fail(
                SCONCE_ERROR_RECIPE, "the boxes' numbers go ", seen.text(),
                R"(, so they are no shares of the input. Check output.layout. For pixels, set in the recipe "output": {"normalized": false})");
        }
    }
    if (!are_shares && !output.normalized) {
        for (const ProbeImage scene : {ProbeImage::patches, ProbeImage::ramps}) {
            const Tensors outputs = seen.highest <= largest_share ? prober.run(scene) : Tensors();
            if (!outputs.empty()) seen.add(prober.read(read_box_table(outputs, recipe, 1).boxes));
        }
        const bool is_large = static_cast<float>(std::max(prober.width, prober.height)) > 4 * largest_share;
        if (seen.highest > largest_share) output.normalized = false;
        if (is_large && !seen.whole && seen.within(-usual_share, usual_share)) output.normalized = true;
    }
    if (output.normalized == true) check_corners(prober, parts);
}

bool has_rank(const Tensors& outputs, std::size_t rank, std::int64_t least_columns, std::int64_t most_columns) {
    return output_that(outputs, [&](const Tensor& output) {
               return output.shape.size() == rank && output.shape.back() >= least_columns &&
                      output.shape.back() <= most_columns;
           }) != nullptr;
}

/// Whether each row's second point lies beyond its first.
bool are_corners(const Prober& prober, const Tensor& table) {
    const std::vector<float> starts = prober.read(table.narrow(2, 0, 2));
    const std::vector<float> ends = prober.read(table.narrow(2, 2, 2));
    return std::equal(starts.begin(), starts.end(), ends.begin(), std::less_equal());
}

/// For a table of [1, rows, columns] or [1, columns, rows].
std::string layout_of(const Prober& prober, const Tensor& table) {
    constexpr std::int64_t most_queries = 1000;
    if (table.shape[2] == 4 || table.shape[2] == 5) return "boxes";
    const bool has_ids = table.shape[2] == 6 && prober.range_of(table.narrow(2, 5, 1)).whole;
    if (table.shape[2] < 4 || (table.shape[1] < table.shape[2] && !has_ids && table.shape[1] > 4)) return "yolov8";
    if (holds_offsets(prober, table)) return "yolox";
    const ValueRange boxes = prober.range_of(table.narrow(2, 0, 4));
    const bool has_shares = table.shape[1] <= most_queries && boxes.in_unit() && !boxes.whole;
    if (has_shares && !(has_ids && are_corners(prober, table))) return "rt-detr";
    return has_ids ? "end-to-end" : "yolov5";
}

}  // namespace

void settle_boxes(Recipe& recipe, const Prober& prober) {
    OutputRecipe& output = recipe.output;
    name_float_ids(recipe, prober);
    name_shares(output, prober);
    BoxTable parts = read_box_table(prober.first, recipe, 1);

    // With another number of boxes, other outputs might come to have the same shapes.
    output.layout = parts.layout;
    output.tensor = parts.boxes.name;
    output.score = parts.scores.shape.empty() ? output.tensor : parts.scores.name;
    output.classes = parts.ids.shape.empty() ? output.tensor : parts.ids.name;
    if (gives_shares(parts.layout)) {
        settle_queries(recipe, prober, parts);
        parts = read_box_table(prober.first, recipe, 1);
    }
    check_scores(recipe, prober, parts);
    if (!settle_offsets(output, prober, parts)) settle_units(recipe, prober, parts);
}

Guess guess_boxes(const Prober& prober) {
    const Tensors& outputs = prober.first;
    const auto has = [&](const char* name) { return output_called(outputs, name) != nullptr; };
    if (has("boxes") && has("labels")) return {Guess::several_outputs, "torchvision"};

    const Tensor* boxes = output_that(outputs, [&](const Tensor& output) { return holds_shares(prober, output); });
    const Tensor* ids = output_that(outputs, std::not_fn(is_float));
    if (outputs.size() > 1 && boxes != nullptr && ids == nullptr &&
        !has_rank(outputs, 2, boxes->shape[1], boxes->shape[1]))
        return {Guess::several_outputs, "detr"};
    if ((outputs.size() > 1 && has_rank(outputs, 3, 4, 5)) ||
        (has_rank(outputs, 2, 4, 5) && has_rank(outputs, 1, 0, INT64_MAX)))
        return {Guess::several_outputs, "boxes"};

    const Tensor& table = usual_output(outputs, {});
    if (table.shape.size() > 3) return {};
    return {Guess::only_choice_left, table.shape.size() == 3 ? layout_of(prober, table) : "boxes"};
}

}  // namespace sconce
