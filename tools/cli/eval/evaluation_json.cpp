
#include "console/json.hpp"
#include "eval/evaluation.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

double share(std::size_t part, std::size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

/// NaN is written as null.
Json rates_json(const Evaluation& evaluation, const OperatingPoint& point) {
    return {{"escapes", point.escapes},
            {"escape_rate", share(point.escapes, evaluation.defective)},
            {"escape_rate_bound", upper_bound(point.escapes, evaluation.defective)},
            {"false_rejects", point.false_rejects},
            {"false_reject_rate", share(point.false_rejects, evaluation.good)},
            {"false_reject_rate_bound", upper_bound(point.false_rejects, evaluation.good)},
            {"rejected_elsewhere", point.rejected_elsewhere}};
}

Json point_json(const Evaluation& evaluation, const OperatingPoint& point) {
    Json json{{"threshold", point.threshold}};
    json.update(rates_json(evaluation, point));
    return json;
}

Json thresholds_json(const Evaluation& evaluation, bool whole) {
    Json json{{"score", evaluation.scoring.name()},
              {"auroc", evaluation.curve->auroc()},
              {"choice", evaluation.choice},
              {"chosen", point_json(evaluation, evaluation.chosen)}};
    for (const OperatingPoint& point : evaluation.table) json["table"].push_back(point_json(evaluation, point));
    if (!whole) return json;
    for (const OperatingPoint& point : evaluation.curve->points())
        json["curve"].push_back({point.threshold, point.escapes, point.false_rejects});
    return json;
}

Json confusion_json(const Evaluation& evaluation, const Confusion& confusion, bool of_pixels) {
    Json json{{"accuracy", confusion.accuracy}, {of_pixels ? "mean_dice" : "mean_f1", confusion.mean_dice}};
    if (of_pixels) {
        const StageInfo& stage = evaluation.run.judged;
        json["mean_iou"] = confusion.mean_iou;
        json["background"] = stage.has_background ? Json(stage.background) : Json();
    }
    for (const ClassFigures& figures : confusion.classes) {
        Json entry{{"id", figures.id},
                   {"label", of_pixels ? evaluation.run.judged.label(figures.id) : evaluation.labels[figures.id]},
                   {"truth", figures.truth},
                   {"precision", figures.precision},
                   {"recall", figures.recall},
                   {of_pixels ? "dice" : "f1", figures.dice}};
        if (of_pixels) entry["iou"] = figures.iou;
        json["classes"].push_back(std::move(entry));
    }
    json["confusion"] = confusion.matrix;
    return json;
}

Json boxes_json(const AveragePrecision& boxes) {
    Json json{{"map", boxes.map},
              {"map50", boxes.map50},
              {"map75", boxes.map75},
              {"map_small", boxes.map_small},
              {"map_medium", boxes.map_medium},
              {"map_large", boxes.map_large},
              {"recall", boxes.recall},
              {"classes", Json::array()}};
    for (const ClassPrecision& entry : boxes.classes) {
        json["classes"].push_back({{"id", entry.id},
                                   {"label", entry.label},
                                   {"truth", entry.truth},
                                   {"found", entry.found},
                                   {"ap", entry.ap},
                                   {"ap50", entry.ap50},
                                   {"ap75", entry.ap75},
                                   {"recall", entry.recall}});
    }
    return json;
}

Json image_json(const Evaluation& evaluation, std::size_t index) {
    const Row& row = evaluation.run.rows[index];
    const ImageJudgement& image = evaluation.images[index];
    Json json{{"name", row.name},
              {"truth", image.truth},
              {"defective", evaluation.truth.images[index].defective},
              {"outcome", name_of(image.outcome)}};
    if (!row.ran()) json["error"] = row.error;
    if (row.ran() && !evaluation.scoring.name().empty()) json["score"] = evaluation.scoring(row);
    if (evaluation.classes) json["wrong_class"] = image.wrong_class;
    if (image.iou) json["iou"] = *image.iou;
    return json;
}

}  // namespace

Json to_json(const Evaluation& evaluation, bool whole) {
    const RunResults& run = evaluation.run;
    const Truth& truth = evaluation.truth;
    constexpr std::array kinds{"folders", "masks", "yolo"};
    Json json{
        {"format", 1},
        {"model", {{"name", run.model}, {"sha256", run.sha256}, {"device", run.device}, {"precision", run.precision}}},
        {"task", run.task},
        {"truth",
         {{"kind", kinds[static_cast<std::size_t>(truth.kind)]},
          {"folder", path_text(truth.folder)},
          {"names", truth.name_files}}},
        {"inputs", run.rows.size()},
        {"failed", evaluation.failed},
        {"defective", evaluation.defective},
        {"good", evaluation.good},
        {"complete", evaluation.complete()},
        {"notes", evaluation.notes}};
    if (evaluation.curve) json["thresholds"] = thresholds_json(evaluation, whole);
    if (evaluation.by_rules) json["verdicts"] = rates_json(evaluation, *evaluation.by_rules);
    if (evaluation.by_findings) json["findings"] = rates_json(evaluation, *evaluation.by_findings);
    if (!run.judged.name.empty()) json["stage"] = run.judged.name;
    if (evaluation.classes) json["classification"] = confusion_json(evaluation, *evaluation.classes, false);
    if (evaluation.pixels) json["segmentation"] = confusion_json(evaluation, *evaluation.pixels, true);
    if (evaluation.boxes) json["detection"] = boxes_json(*evaluation.boxes);
    if (!whole) return json;
    json["truth"]["unmatched"] = truth.unmatched;
    for (std::size_t i = 0; i < run.rows.size(); ++i) json["images"].push_back(image_json(evaluation, i));
    return json;
}

std::string to_json_text(const Evaluation& evaluation) { return to_text(to_json(evaluation, true)) + '\n'; }

}  // namespace sconce::cli
