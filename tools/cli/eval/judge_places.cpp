#include "eval/judge_places.hpp"

#include <set>

#include "console/parallel.hpp"
#include "console/wording.hpp"
#include "labels/area_table.hpp"
#include "labels/true_masks.hpp"
#include "results/box_index.hpp"

namespace sconce::cli {
namespace {

std::string in_words(const std::set<std::string>& labels) {
    return labels.empty() ? "good" : listed({labels.begin(), labels.end()});
}

/// Empty if the row has none.
ClassMask found_mask(const RunResults& run, const Row& row) {
    const std::string file = run.judged.makes_masks() ? row.mask_of(run.judged.name) : "";
    return file.empty() ? ClassMask() : read_result_mask(run, row, file);
}

std::string why_no_pixels(const RunResults& run) {
    if (run.judged.task == "pipeline")
        return "no single stage of the pipeline is known to mark the defects. Name one with --stage";
    if (!run.judged.makes_masks()) return "the task " + run.judged.task + " gives no mask of the image";
    const auto has_mask = [&](const Row& row) { return !row.ran() || !row.mask_of(run.judged.name).empty(); };
    return std::ranges::all_of(run.rows, has_mask) ? "" : "the results have no masks";
}

/// Returns why no pixels can be compared, if so.
std::string settle_classes(Evaluation& evaluation, const EvalFlags& flags) {
    const RunResults& run = evaluation.run;
    try {
        settle_mask_values(run.judged.makes_masks() ? run.judged : defect_or_not(), flags.truth, evaluation.truth);
        return why_no_pixels(run);
    } catch (const UnknownClasses& error) {
        // A pipeline's verdicts can still be judged.
        if (run.task != "pipeline" || !flags.score.stage.empty() || !has_verdicts(run)) throw;
        settle_mask_values(defect_or_not(), flags.truth, evaluation.truth);
        return error.what();
    }
}

/// Returns its pixels. Those of an input that did not run are all missed.
PairCounts judge_mask(Evaluation& evaluation, std::size_t index, bool compares_pixels) {
    const RunResults& run = evaluation.run;
    const Row& row = run.rows[index];
    const StageInfo& classes = evaluation.truth.classes;
    const bool has_truth = !evaluation.truth.images[index].file.empty();
    const bool has_answer = compares_pixels && row.ran();
    const ClassMask wanted = has_truth ? read_true_mask(run, evaluation.truth, index) : ClassMask();
    const ClassMask found = found_mask(run, row);

    PairCounts counts;
    std::vector<bool> is_defect(ignored_pixel + 1);
    std::set<std::string> defects;
    double both = 0;
    double either = 0;
    for (const auto& [ids, count] :
         count_pairs(has_truth ? wanted : found, has_answer || !has_truth ? found : wanted)) {
        if (has_truth && ids.first == ignored_pixel) continue;
        const int truth = has_truth ? ids.first : classes.background;
        counts[{truth, has_answer ? ids.second : no_answer}] += count;
        is_defect[truth] = truth != classes.background && !evaluation.scoring.is_good(classes.label(truth));
        if (is_defect[truth]) defects.insert(classes.task.empty() ? "defective" : classes.label(truth));
        if (truth != classes.background || ids.second != classes.background) either += static_cast<double>(count);
        if (truth != classes.background && truth == ids.second) both += static_cast<double>(count);
    }
    ImageJudgement& image = evaluation.images[index];
    evaluation.truth.images[index].defective = !defects.empty();
    image.truth = in_words(defects);
    if (has_answer && either > 0) image.iou = both / either;
    if (row.ran() && !defects.empty()) {
        const AreaTable marked(wanted.width, wanted.height,
                               [&](std::size_t pixel) { return is_defect[wanted.ids[pixel]]; });
        image.location =
            locate(run, evaluation.scoring, row, found, [&](const Bounds& box) { return marked.has_any(box); });
    }
    return counts;
}

/// Without names, that is the sign of label files that count the classes in another order than the model.
void note_other_classes(Evaluation& evaluation) {
    std::size_t found = 0;
    std::size_t as_another = 0;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const Row& row = evaluation.run.rows[i];
        std::map<int, std::vector<Bounds>> by_class;
        std::vector<Bounds> all;
        for (const RowItem& item : row.boxes) {
            if (item.stage == evaluation.run.judged.name) by_class[item.id].push_back(all.emplace_back(item.box));
        }
        const BoxIndex any(all);
        std::map<int, BoxIndex> indexes;
        for (const TrueBox& box : evaluation.truth.images[i].boxes) {
            if (!any.best(box.in_pixels(row), 0.5)) continue;
            ++found;
            const BoxIndex& own = indexes.try_emplace(box.id, by_class[box.id]).first->second;
            as_another += own.best(box.in_pixels(row), 0.5) ? 0 : 1;
        }
    }
    if (2 * as_another <= found) return;
    evaluation.notes.push_back("Found only as another class: " + std::to_string(as_another) + " of " +
                               counted(found, "true box") +
                               " that the model finds. If the label files count the classes in another order than the "
                               "model, give --names FILE.");
}

}  // namespace

void judge_masks(Evaluation& evaluation, const EvalFlags& flags) {
    const std::string obstacle = settle_classes(evaluation, flags);
    if (!obstacle.empty())
        evaluation.notes.push_back("No pixels were compared, so there is no Dice or IoU: " + obstacle + '.');
    std::vector<PairCounts> each(evaluation.images.size());
    for_each_index(each.size(), [&](std::size_t i) { each[i] = judge_mask(evaluation, i, obstacle.empty()); });
    if (!obstacle.empty()) return;
    PairCounts all;
    for (const PairCounts& counts : each) {
        for (const auto& [ids, count] : counts) all[ids] += count;
    }
    check_order_of_values(evaluation.truth, all);
    const StageInfo& classes = evaluation.run.judged;
    evaluation.pixels.emplace(all, classes.has_background ? std::optional(classes.background) : std::nullopt);
}

void judge_boxes(Evaluation& evaluation) {
    const RunResults& run = evaluation.run;
    for_each_index(run.rows.size(), [&](std::size_t i) {
        const Row& row = run.rows[i];
        std::set<std::string> labels;
        std::vector<Bounds> defects;
        for (const TrueBox& box : evaluation.truth.images[i].boxes) {
            labels.insert(box.label);
            // A line or a point has no area to overlap.
            if (!evaluation.scoring.is_good(box.label)) defects.push_back(box.in_pixels(row).grown(0.01));
        }
        evaluation.images[i].truth = in_words(labels);
        if (!row.ran() || defects.empty()) return;
        const BoxIndex index(defects);
        evaluation.images[i].location = locate(run, evaluation.scoring, row, found_mask(run, row),
                                               [&](const Bounds& box) { return index.best(box).has_value(); });
    });
    if (run.judged.task == "pipeline")
        evaluation.notes.emplace_back("No boxes were compared, so there is no mAP. Name a detector with --stage.");
    if (run.judged.task != "detect") return;

    const AveragePrecision& boxes = evaluation.boxes.emplace(run, evaluation.truth);
    if (evaluation.truth.name_files.empty()) note_other_classes(evaluation);
    if (boxes.lowest_score > 0.1) {
        evaluation.notes.emplace_back(
            "No box scores under 0.1, so the recipe's threshold may cut these figures short. "
            "Published mAP comes from a threshold of about 0.001.");
    }
    if (boxes.left_out > 0) {
        evaluation.notes.push_back(
            "AP and AR take the best 100 boxes of a class in an image, as COCO does. That leaves out " +
            counted(boxes.left_out, "box") + '.');
    }
}

}  // namespace sconce::cli
