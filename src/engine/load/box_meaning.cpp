#include "load/box_meaning.hpp"

#include <algorithm>

#include "task/detect/box_parts.hpp"
#include "task/outputs.hpp"

namespace sconce {
namespace {

/// A box may reach a little past the input.
constexpr float usual_share = 1.5F;

bool gives_probabilities(Source source) { return source == Source::softmax || source == Source::sigmoid; }

/// Of two floating-point outputs with a value for each box, the one with whole numbers alone holds the class ids.
void name_float_ids(Recipe& recipe, const Trials& trials) {
    OutputRecipe& output = recipe.output;
    const bool has_parts =
        output.layout == Layout::boxes || output.layout == Layout::torchvision || output.layout == Layout::end_to_end;
    if (!has_parts || !output.score.empty() || !output.classes.empty() || trials.first().size() < 3) return;
    const Tensor& boxes = boxes_output(trials.first(), recipe, 4, 4);
    const std::vector<const Tensor*> vectors = row_vectors(trials.first(), boxes);
    if (vectors.size() != 2) return;
    const bool is_first = trials.spread_of(*vectors[0]).whole;
    if (is_first != trials.spread_of(*vectors[1]).whole) output.classes = vectors[is_first ? 0 : 1]->name;
}

/// The logits of four classes have the boxes' shape, but not their range.
void name_shares(OutputRecipe& output, const Trials& trials) {
    if (!gives_shares(output.layout) || !output.tensor.empty()) return;
    const auto is_one = [&](const Tensor& tensor) { return holds_shares(trials, tensor); };
    if (std::count_if(trials.first().begin(), trials.first().end(), is_one) == 1)
        output.tensor = output_that(trials.first(), is_one)->name;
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

void settle_queries(LoadedModel& model, const Trials& trials, const Head& head) {
    Recipe& recipe = model.recipe;
    OutputRecipe& output = recipe.output;
    if (head.scores.name == head.boxes.name) {
        const bool may_be_two = !head.ids.shape.empty() && (recipe.labels.empty() || recipe.labels.size() == 2);
        output.class_scores = may_be_two && !trials.spread_of(head.ids).whole;
        return;
    }
    const std::vector<float> values = trials.read(head.scores);
    const std::int64_t classes = head.scores.shape[2];
    const Source source = trials.source_of(head.scores);
    const Spread seen = trials.spread_of(head.scores);
    const bool has_no_object =
        source == Source::softmax || (classes > 1 && adds_up(values, classes, 1, 1, model.settings.half));
    if (gives_probabilities(source) ||
        (source == Source::unknown && seen.in_unit() && (seen.count >= 32 || has_no_object))) {
        if (output.activation.value_or(Activation::none) != Activation::none)
            refuse_second_activation(recipe, head.scores);
        output.activation = Activation::none;
        output.no_object = has_no_object;
    }
    if (output.activation || head.layout == Layout::rt_detr) return;
    const std::optional<Activation> shown = activation_shown(values, classes, classes == std::ssize(recipe.labels));
    // `head` has an activation if the labels leave one column for no object.
    output.activation = head.activation ? head.activation : shown;
    if (output.activation && shown.value_or(*output.activation) == output.activation) return;
    fail(SCONCE_ERROR_RECIPE, "the network gives ", classes,
         " logits for each query, and nothing shows how they become scores. ", queries_advice());
}

void check_scores(const Recipe& recipe, const Trials& trials, const Head& head) {
    std::vector<float> values = trials.read(head.scores);
    const std::vector<float> objectness = trials.read(head.objectness);
    values.insert(values.end(), objectness.begin(), objectness.end());
    Spread seen;
    seen.add(values);
    const Source source = head.scores.name != head.boxes.name ? trials.source_of(head.scores) : Source::unknown;
    const bool are_logits = source == Source::linear || source == Source::log_softmax;
    if (head.activation != Activation::none) {
        const bool look_so = !are_logits && seen.in_unit() && seen.count >= 32 && seen.lowest < seen.highest;
        if (recipe.output.activation && (gives_probabilities(source) || look_so))
            refuse_second_activation(recipe, head.scores);
    } else if (std::any_of(values.begin(), values.end(),
                           [](float value) { return value < INFINITY && is_no_probability(value); })) {
        fail(SCONCE_ERROR_RECIPE, "the boxes' scores go ", seen.text(), ", but must lie between 0 and 1. ",
             box_scores_advice());
    } else if (are_logits && !recipe.output.activation && (seen.count == 0 || !seen.in_unit())) {
        fail(SCONCE_ERROR_RECIPE, "the network's \"", head.scores.name, "\" has no activation. ", box_scores_advice());
    }
}

/// Centres and sizes that are read as corners often end before they start.
void check_corners(const Trials& trials, const Head& head) {
    if (head.coordinates != Coordinates::xyxy || head.scores.shape.empty() || head.scores.shape[2] != 1) return;
    const std::vector<float> boxes = trials.read(head.boxes);
    const std::vector<float> scores = trials.read(head.scores);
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

/// Returns whether the rows hold offsets.
bool settle_offsets(OutputRecipe& output, const Trials& trials, const Head& head) {
    if (head.layout != Layout::yolox && (head.layout != Layout::yolov5 || output.normalized)) return false;
    if (!output.decoded) {
        // Rows of zeros show nothing, and then the layout's name decides.
        const Spread seen = trials.spread_of(head.boxes);
        const bool is_blank = seen.within(0, 0) || trials.width() == 0;
        const bool fits = cell_levels(head.boxes.shape[1], trials.width(), trials.height()).count > 0;
        const bool is_small = seen.within(-farthest_offset, farthest_offset);
        output.decoded = head.layout == Layout::yolox && (is_blank || (is_small && !fits))
                             ? false
                             : !holds_offsets(trials, head.boxes);
    }
    if (*output.decoded) return false;
    if (trials.width() > 0 && cell_levels(head.boxes.shape[1], trials.width(), trials.height()).count == 0) {
        fail(SCONCE_ERROR_RECIPE, "the network's ", head.boxes.shape[1], " rows are not YOLOX's cells for an input of ",
             trials.width(), " x ", trials.height(), ". Export it with decode_in_inference, and ",
             add_line(R"("decoded": true)"));
    }
    output.layout = Layout::yolox;
    output.normalized = false;
    return true;
}

void settle_units(Recipe& recipe, const Trials& trials, const Head& head) {
    OutputRecipe& output = recipe.output;
    Spread seen = trials.spread_of(head.boxes);
    const bool are_shares = output.normalized.value_or(gives_shares(head.layout));
    if (are_shares && seen.highest > largest_share) {
        // Rows that are not in use may hold anything.
        const std::vector<float> boxes = trials.read(head.boxes);
        if (2 * std::count_if(boxes.begin(), boxes.end(), [](float value) { return value > largest_share; }) >
            std::ssize(boxes)) {
            fail(
                SCONCE_ERROR_RECIPE, "the boxes' numbers go ", seen.text(),
                R"(, so they are no shares of the input. Check output.layout. For pixels, set in the recipe "output": {"normalized": false})");
        }
    }
    if (!are_shares && !output.normalized) {
        for (const Scene scene : {Scene::patches, Scene::ramps}) {
            const Tensors outputs = seen.highest <= largest_share ? trials.run(scene) : Tensors();
            if (!outputs.empty()) seen.add(trials.read(read_head(outputs, recipe, 1).boxes));
        }
        const bool is_large = static_cast<float>(std::max(trials.width(), trials.height())) > 4 * largest_share;
        if (seen.highest > largest_share) output.normalized = false;
        if (is_large && !seen.whole && seen.within(-usual_share, usual_share)) output.normalized = true;
    }
    if (output.normalized == true) check_corners(trials, head);
}

}  // namespace

bool holds_shares(const Trials& trials, const Tensor& output) {
    return output.shape.size() == 3 && output.shape[2] == 4 && trials.spread_of(output).in_unit();
}

bool holds_offsets(const Trials& trials, const Tensor& table) {
    const CellLevels levels = cell_levels(table.shape[1], trials.width(), trials.height());
    if (levels.count == 0) return false;
    const Spread centres = trials.spread_of(table.narrow(2, 0, 2));
    const Spread sizes = trials.spread_of(table.narrow(2, 2, 2));
    return centres.within(-farthest_offset, farthest_offset) && sizes.highest <= largest_log_size &&
           !(centres.within(0, 0) && sizes.within(0, 0)) &&
           !follows_cells(trials.read(table.narrow(2, 0, 4)), levels, trials.width());
}

void settle_boxes(LoadedModel& model, const Trials& trials) {
    Recipe& recipe = model.recipe;
    OutputRecipe& output = recipe.output;
    name_float_ids(recipe, trials);
    name_shares(output, trials);
    Head head = read_head(trials.first(), recipe, 1);

    // With another number of boxes, other outputs might come to have the same shapes.
    output.layout = head.layout;
    output.tensor = head.boxes.name;
    output.score = head.scores.shape.empty() ? output.tensor : head.scores.name;
    output.classes = head.ids.shape.empty() ? output.tensor : head.ids.name;
    if (gives_shares(head.layout)) {
        settle_queries(model, trials, head);
        head = read_head(trials.first(), recipe, 1);
    }
    check_scores(recipe, trials, head);
    if (!settle_offsets(output, trials, head)) settle_units(recipe, trials, head);
}

}  // namespace sconce
