#include <cmath>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "eval/evaluation.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

using Lines = std::vector<std::vector<std::string>>;
using std::to_string;

constexpr std::size_t widest_matrix = 12;

std::string rates(const Evaluation& evaluation, const OperatingPoint& point) {
    const auto line = [](const char* name, std::size_t count, std::size_t of) -> std::vector<std::string> {
        if (of == 0) return {name, "-"};
        return {name,
                to_string(count) + " of " + to_string(of),
                percent(static_cast<double>(count), static_cast<double>(of)),
                "at most",
                percent(upper_bound(count, of), 1),
                "with 95% confidence"};
    };
    Lines lines{line("escapes", point.escapes, evaluation.defective),
                line("false rejects", point.false_rejects, evaluation.good)};
    if (point.rejected_elsewhere > 0) {
        lines.push_back(line("rejected elsewhere", point.rejected_elsewhere, evaluation.defective));
        lines.back().resize(3);
    }
    return table(lines);
}

std::string thresholds(const Evaluation& evaluation) {
    const bool any_elsewhere = std::ranges::any_of(evaluation.table, &OperatingPoint::rejected_elsewhere);
    Lines lines{{"threshold", "escapes", "", "false rejects"}};
    if (any_elsewhere) lines[0].insert(lines[0].end(), {"", "rejected elsewhere"});
    for (const OperatingPoint& point : evaluation.table) {
        lines.push_back({shortest(evaluation.scoring.shown(point.threshold)), to_string(point.escapes),
                         percent(static_cast<double>(point.escapes), static_cast<double>(evaluation.defective)),
                         to_string(point.false_rejects),
                         percent(static_cast<double>(point.false_rejects), static_cast<double>(evaluation.good))});
        if (any_elsewhere) lines.back().push_back(to_string(point.rejected_elsewhere));
        if (point.threshold == evaluation.chosen.threshold) lines.back().emplace_back("<");
    }
    const Json rule = evaluation.scoring.rule(evaluation.chosen.threshold);
    return cat("\nA part is rejected when its ", printable(evaluation.scoring.name()),
               evaluation.scoring.is_below() ? " is at most" : " is at least", " the threshold. AUROC ",
               figure(evaluation.curve->auroc()), '\n', table(lines), "\nThreshold ",
               shortest(evaluation.scoring.shown(evaluation.chosen.threshold)), ", ", evaluation.choice, '\n',
               rates(evaluation, evaluation.chosen),
               rule.is_null() ? "" : "As a rule under fail_if: " + to_text(rule) + '\n');
}

std::string confusion(const Evaluation& evaluation, const Confusion& figures, bool of_pixels) {
    const auto label = [&](int id) { return evaluation.truth.classes.label(id); };
    Lines lines{{"class", of_pixels ? "pixels" : "images", "precision", "recall", of_pixels ? "Dice" : "F1",
                 of_pixels ? "IoU" : ""}};
    Lines matrix{{"truth \\ found"}};
    for (std::size_t i = 0; i < figures.classes.size(); ++i) {
        const ClassFigures& entry = figures.classes[i];
        lines.push_back({label(entry.id), to_string(entry.truth), figure(entry.precision), figure(entry.recall),
                         figure(entry.dice), of_pixels ? figure(entry.iou) : ""});
        matrix[0].push_back(label(entry.id));
        matrix.push_back({label(entry.id)});
        for (const std::uint64_t count : figures.matrix[i]) matrix.back().push_back(to_string(count));
        if (evaluation.failed == 0) matrix.back().pop_back();
    }
    if (evaluation.failed > 0) matrix[0].emplace_back("did not run");
    const std::string heading = of_pixels ? "Mean IoU " + figure(figures.mean_iou) + ", mean Dice "
                                          : "Accuracy " + figure(figures.accuracy) + ", mean F1 ";
    const JudgedModel& stage = evaluation.truth.classes;
    const std::string without = stage.has_background ? ", without " + printable(stage.label(stage.background)) : "";
    return '\n' + heading + figure(figures.mean_dice) +
           (of_pixels ? ", of all images' pixels together" + without : "") + '\n' + table(lines) + '\n' +
           (figures.classes.size() <= widest_matrix ? table(matrix) : "  The confusion matrix is in --json.\n");
}

std::string image_means(const Evaluation& evaluation, const ImageMeans& means) {
    constexpr std::size_t most = 5;
    if (means.images == 0) return "";
    const auto line = [](const std::string& name, double dice,
                         const std::optional<SurfaceDistance>& distance) -> std::vector<std::string> {
        if (!distance) return {name, figure(dice), "-", "-", "-"};
        return {name, figure(dice), figure(distance->mean), figure(distance->hausdorff95), figure(distance->hausdorff)};
    };
    std::vector<std::pair<double, std::size_t>> worst;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        if (const std::optional<double>& dice = evaluation.images[i].dice) worst.emplace_back(*dice, i);
    }
    std::ranges::sort(worst);
    worst.resize(std::min(worst.size(), most));
    Lines lines{{"image", "Dice", "surface distance", "Hausdorff 95", "Hausdorff"},
                line("mean of " + to_string(means.images), means.dice, means.distance)};
    for (const auto& [dice, i] : worst)
        lines.push_back(line(evaluation.run.rows[i].name, dice, evaluation.images[i].distance));
    const std::size_t without = means.images - means.with_distance;
    return cat("\nImage by image, from the worst. Distances are in ", evaluation.is_in_millimetres ? "mm" : "pixels",
               means.images > most ? ", and --json has every image\n" : "\n", table(lines),
               without == 0 ? ""
                            : "  No class is in both masks of " + counted(without, "image") +
                                  ", so the mean distances are without them.\n");
}

std::string objects(const Evaluation& evaluation, const ObjectCounts& counts) {
    Lines lines{{"class", "true", "found", "matched", "precision", "recall", "F1", "covered"}};
    Lines matrix{{"truth \\ found"}};
    for (const auto& [id, own] : counts.by_class()) {
        lines.push_back({evaluation.object_label(id), to_string(own.truth), to_string(own.found),
                         to_string(own.matched), figure(own.precision()), figure(own.recall()), figure(own.f1()),
                         to_string(own.covered)});
        matrix[0].push_back(evaluation.object_label(id));
    }
    matrix[0].emplace_back("nothing");
    for (const std::vector<std::uint64_t>& row : counts.matrix()) {
        matrix.push_back({matrix[0][matrix.size()]});
        for (const std::uint64_t count : row) matrix.back().push_back(to_string(count));
    }
    matrix.back().back() = "-";
    const ObjectCounts::ObjectTotals all = counts.totals();
    return cat("\nFound ", all.matched, " of ", counted(all.truth, "labelled object"), ", at an IoU of ",
               evaluation.overlap > 0 ? "at least " : "over ", shortest(evaluation.overlap), " of their ",
               evaluation.object_shape,
               evaluation.least_score ? " and a score of at least " + shortest(*evaluation.least_score) : "",
               ". Precision ", figure(all.precision()), ", recall ", figure(all.recall()), '\n', table(lines), '\n',
               matrix.size() <= widest_matrix + 2 ? table(matrix) : "  The confusion matrix is in --json.\n");
}

std::string precision(const Evaluation& evaluation, const PrecisionTable& kind) {
    const AveragePrecision& figures = kind.figures;
    Lines lines{{"class", "true", "found", "AP", "AP50", "AP75", "AR"}};
    for (const ClassPrecision& entry : figures.classes) {
        lines.push_back({evaluation.object_label(entry.id), to_string(entry.truth), to_string(entry.found),
                         figure(entry.ap), figure(entry.ap50), figure(entry.ap75), figure(entry.recall)});
    }
    std::string text =
        cat('\n', kind.title, figures.method == ApMethod::coco ? ", as COCO counts" : ", as Ultralytics counts",
            ": mAP ", figure(figures.map), ", mAP50 ", figure(figures.map50), ", mAP75 ", figure(figures.map75),
            ". Small ", figure(figures.map_small), ", medium ", figure(figures.map_medium), ", large ",
            figure(figures.map_large), '\n', table(lines));
    if (const std::optional<AveragePrecision>& other = evaluation.ultralytics_boxes;
        other && &kind == evaluation.precisions.data())
        text += "  As Ultralytics counts: mAP " + figure(other->map) + ", mAP50 " + figure(other->map50) + '\n';
    return text;
}

std::string source_of(const Truth& truth) {
    if (truth.kind == LabelKind::folders) return "their folders";
    const std::string text = cat("the ", format_of(truth.kind).title, " in ", path_text(truth.path));
    if (truth.name_files.empty()) return text + (truth.kind == LabelKind::yolo ? ", with classes by number" : "");
    return text + ", with the class names in " + listed({truth.name_files.begin(), truth.name_files.end()});
}

}  // namespace

std::string to_plain_text(const Evaluation& evaluation) {
    const RunResults& run = evaluation.run;
    const Truth& truth = evaluation.truth;
    std::string text = (run.model.empty() ? "" : run.model + " on ") + counted(run.rows.size(), "image");
    if (evaluation.verdicts == Verdicts::stated && (!evaluation.classes || evaluation.good > 0))
        text += ": " + to_string(evaluation.defective) + " defective and " + to_string(evaluation.good) + " good";
    if (evaluation.verdicts == Verdicts::inferred)
        text += cat(": ", evaluation.defective, " with labelled objects and ", evaluation.good, " without");
    text = printable(text + ", by " + source_of(truth)) + '\n';
    if (!run.judged.name.empty()) text += printable("The findings are those of the stage " + run.judged.name) + '\n';

    if (evaluation.classes) text += confusion(evaluation, *evaluation.classes, false);
    if (evaluation.pixels) text += confusion(evaluation, *evaluation.pixels, true);
    if (evaluation.means) text += image_means(evaluation, *evaluation.means);
    if (evaluation.objects) text += objects(evaluation, *evaluation.objects);
    for (const PrecisionTable& each : evaluation.precisions) text += precision(evaluation, each);
    if (evaluation.verdicts == Verdicts::inferred)
        text +=
            "\nThe model has no rules. Below, an image should be rejected if it has a labelled object. --no-verdicts "
            "leaves this out\n";
    if (evaluation.curve) text += thresholds(evaluation);
    if (evaluation.by_rules)
        text += "\nBy the verdicts of the model's rules\n" + rates(evaluation, *evaluation.by_rules);
    if (evaluation.by_findings)
        text += "\nIf a part is rejected when anything is found on it\n" + rates(evaluation, *evaluation.by_findings);
    if (!evaluation.notes.empty()) text += '\n';
    for (const std::string& note : evaluation.notes) text += printable(note) + '\n';
    return text;
}

}  // namespace sconce::cli
