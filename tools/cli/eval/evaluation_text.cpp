#include <cmath>

#include "console/console.hpp"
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
        lines.push_back({shortest(point.threshold), to_string(point.escapes),
                         percent(static_cast<double>(point.escapes), static_cast<double>(evaluation.defective)),
                         to_string(point.false_rejects),
                         percent(static_cast<double>(point.false_rejects), static_cast<double>(evaluation.good))});
        if (any_elsewhere) lines.back().push_back(to_string(point.rejected_elsewhere));
        if (point.threshold == evaluation.chosen.threshold) lines.back().emplace_back("<");
    }
    return "\nA part is rejected when its " + evaluation.scoring.name() + " is at least the threshold. AUROC " +
           figure(evaluation.curve->auroc()) + '\n' + table(lines) + "\nThreshold " +
           shortest(evaluation.chosen.threshold) + ", " + evaluation.choice + '\n' +
           rates(evaluation, evaluation.chosen);
}

std::string confusion(const Evaluation& evaluation, const Confusion& figures, bool of_pixels) {
    const auto label = [&](int id) { return of_pixels ? evaluation.run.judged.label(id) : evaluation.labels[id]; };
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
    const StageInfo& stage = evaluation.run.judged;
    const std::string without = stage.has_background ? ", without " + printable(stage.label(stage.background)) : "";
    return '\n' + heading + figure(figures.mean_dice) +
           (of_pixels ? ", of all images' pixels together" + without : "") + '\n' + table(lines) + '\n' +
           (figures.classes.size() <= widest_matrix ? table(matrix) : "  The confusion matrix is in --json.\n");
}

std::string boxes(const AveragePrecision& figures) {
    Lines lines{{"class", "true", "found", "AP", "AP50", "AP75", "AR"}};
    for (const ClassPrecision& entry : figures.classes) {
        lines.push_back({entry.label, to_string(entry.truth), to_string(entry.found), figure(entry.ap),
                         figure(entry.ap50), figure(entry.ap75), figure(entry.recall)});
    }
    return "\nmAP " + figure(figures.map) + ", mAP50 " + figure(figures.map50) + ", mAP75 " + figure(figures.map75) +
           ". Small " + figure(figures.map_small) + ", medium " + figure(figures.map_medium) + ", large " +
           figure(figures.map_large) + '\n' + table(lines);
}

std::string source_of(const Truth& truth) {
    if (truth.kind == Truth::Kind::folders) return "their folders";
    const std::string names = truth.name_files.empty() ? ""
                                                       : ", with the class names in " +
                                                             listed({truth.name_files.begin(), truth.name_files.end()});
    if (truth.kind == Truth::Kind::masks) return "the masks in " + path_text(truth.folder) + names;
    return "the YOLO labels in " + path_text(truth.folder) + (names.empty() ? ", with classes by number" : names);
}

}  // namespace

std::string to_plain_text(const Evaluation& evaluation) {
    const RunResults& run = evaluation.run;
    const Truth& truth = evaluation.truth;
    std::string text = (run.model.empty() ? "" : run.model + " on ") + counted(run.rows.size(), "image");
    if (!evaluation.classes || evaluation.good > 0)
        text += ": " + to_string(evaluation.defective) + " defective and " + to_string(evaluation.good) + " good";
    text = printable(text + ", by " + source_of(truth)) + '\n';
    if (!run.judged.name.empty()) text += printable("The findings are those of the stage " + run.judged.name) + '\n';

    if (evaluation.classes) text += confusion(evaluation, *evaluation.classes, false);
    if (evaluation.pixels) text += confusion(evaluation, *evaluation.pixels, true);
    if (evaluation.boxes) text += boxes(*evaluation.boxes);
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
