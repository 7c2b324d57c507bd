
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

Json point_json(const Evaluation& evaluation, const OperatingPoint& point, bool whole) {
    Json json{{"threshold", whole ? evaluation.scoring.shown(point.threshold) : point.threshold}};
    json.update(rates_json(evaluation, point));
    return json;
}

Json thresholds_json(const Evaluation& evaluation, bool whole) {
    Json json{{"score", evaluation.scoring.name()},
              {"auroc", evaluation.curve->auroc()},
              {"choice", evaluation.choice},
              {"chosen", point_json(evaluation, evaluation.chosen, whole)},
              {"rule", evaluation.scoring.rule(evaluation.chosen.threshold)}};
    for (const OperatingPoint& point : evaluation.table) json["table"].push_back(point_json(evaluation, point, whole));
    if (!whole) return json;
    for (const OperatingPoint& point : evaluation.curve->points())
        json["curve"].push_back({evaluation.scoring.shown(point.threshold), point.escapes, point.false_rejects});
    return json;
}

Json confusion_json(const Evaluation& evaluation, const Confusion& confusion, bool of_pixels) {
    Json json{{"accuracy", confusion.accuracy}, {of_pixels ? "mean_dice" : "mean_f1", confusion.mean_dice}};
    if (of_pixels) {
        const JudgedModel& stage = evaluation.truth.classes;
        json["mean_iou"] = confusion.mean_iou;
        json["background"] = stage.has_background ? Json(stage.background) : Json();
    }
    for (const ClassFigures& figures : confusion.classes) {
        Json entry{{"id", figures.id},         {"label", evaluation.truth.classes.label(figures.id)},
                   {"truth", figures.truth},   {"precision", figures.precision},
                   {"recall", figures.recall}, {of_pixels ? "dice" : "f1", figures.dice}};
        if (of_pixels) entry["iou"] = figures.iou;
        json["classes"].push_back(std::move(entry));
    }
    json["confusion"] = confusion.matrix;
    return json;
}

Json precision_json(const Evaluation& evaluation, const AveragePrecision& boxes) {
    Json json{{"method", boxes.method == ApMethod::coco ? "coco" : "ultralytics"},
              {"map", boxes.map},
              {"map50", boxes.map50},
              {"map75", boxes.map75},
              {"map_small", boxes.map_small},
              {"map_medium", boxes.map_medium},
              {"map_large", boxes.map_large},
              {"recall", boxes.recall},
              {"classes", Json::array()}};
    for (const ClassPrecision& entry : boxes.classes) {
        json["classes"].push_back({{"id", entry.id},
                                   {"label", evaluation.object_label(entry.id)},
                                   {"truth", entry.truth},
                                   {"found", entry.found},
                                   {"ap", entry.ap},
                                   {"ap50", entry.ap50},
                                   {"ap75", entry.ap75},
                                   {"recall", entry.recall}});
    }
    return json;
}

Json totals_json(const ObjectCounts::ObjectTotals& totals) {
    return {{"truth", totals.truth},     {"found", totals.found},           {"matched", totals.matched},
            {"covered", totals.covered}, {"precision", totals.precision()}, {"recall", totals.recall()},
            {"f1", totals.f1()}};
}

Json objects_json(const Evaluation& evaluation, const ObjectCounts& objects) {
    Json json{{"overlap", evaluation.overlap},
              {"of", evaluation.object_shape},
              {"least_score", evaluation.least_score ? Json(*evaluation.least_score) : Json()}};
    json.update(totals_json(objects.totals()));
    json["classes"] = Json::array();
    for (const auto& [id, totals] : objects.by_class())
        json["classes"]
            .emplace_back(Json{{"id", id}, {"label", evaluation.object_label(id)}})
            .update(totals_json(totals));
    json["confusion"] = objects.matrix();
    return json;
}

void add_distance(Json& json, const std::optional<SurfaceDistance>& distance) {
    if (distance)
        json.update({{"hausdorff", distance->hausdorff},
                     {"hausdorff95", distance->hausdorff95},
                     {"surface_distance", distance->mean}});
}

Json image_json(const Evaluation& evaluation, std::size_t index) {
    const Row& row = evaluation.run.rows[index];
    const ImageJudgement& image = evaluation.images[index];
    Json json{{"name", row.name}, {"truth", image.truth}};
    if (evaluation.verdicts != Verdicts::none) json["defective"] = evaluation.truth.images[index].defective;
    json["outcome"] = name_of(image.outcome);
    if (!row.ran()) json["error"] = row.error;
    if (const Scoring& scoring = evaluation.scoring; row.ran() && !scoring.name().empty()) {
        const bool is_undefined = scoring.floor() != 0 && scoring(row) == scoring.floor();
        json["score"] = is_undefined ? Json() : Json(scoring.shown(scoring(row)));
    }
    if (evaluation.classes) json["wrong_class"] = image.wrong_class;
    if (image.iou) json["iou"] = *image.iou;
    if (image.dice) json["dice"] = *image.dice;
    add_distance(json, image.distance);
    for (const ClassAgreement& own : image.classes)
        add_distance(json["classes"].emplace_back(
                         Json{{"id", own.id}, {"label", evaluation.truth.classes.label(own.id)}, {"dice", own.dice}}),
                     own.distance);
    if (evaluation.objects) json["objects"] = totals_json(image.objects.totals());
    return json;
}

}  // namespace

Json to_json(const Evaluation& evaluation, bool whole) {
    const RunResults& run = evaluation.run;
    const Truth& truth = evaluation.truth;
    Json json{
        {"format", 1},
        {"model", {{"name", run.model}, {"sha256", run.sha256}, {"device", run.device}, {"precision", run.precision}}},
        {"task", run.task},
        {"truth",
         {{"kind", format_of(truth.kind).name}, {"folder", path_text(truth.path)}, {"names", truth.name_files}}},
        {"inputs", run.rows.size()},
        {"failed", evaluation.failed},
        {"complete", evaluation.complete()},
        {"notes", evaluation.notes}};
    if (evaluation.verdicts != Verdicts::none)
        json.update({{"defective", evaluation.defective}, {"good", evaluation.good}});
    if (evaluation.curve) json["thresholds"] = thresholds_json(evaluation, whole);
    if (evaluation.by_rules) json["verdicts"] = rates_json(evaluation, *evaluation.by_rules);
    if (evaluation.by_findings) json["findings"] = rates_json(evaluation, *evaluation.by_findings);
    if (!run.judged.name.empty()) json["stage"] = run.judged.name;
    if (evaluation.classes) json["classification"] = confusion_json(evaluation, *evaluation.classes, false);
    if (evaluation.pixels) json["segmentation"] = confusion_json(evaluation, *evaluation.pixels, true);
    if (const std::optional<ImageMeans>& means = evaluation.means) {
        json["image_means"] = {{"images", means->images},
                               {"dice", means->dice},
                               {"median_dice", means->median_dice},
                               {"with_distance", means->with_distance},
                               {"unit", evaluation.is_in_millimetres ? "mm" : "pixels"}};
        add_distance(json["image_means"], means->distance);
    }
    if (evaluation.objects) json["objects"] = objects_json(evaluation, *evaluation.objects);
    for (const PrecisionTable& each : evaluation.precisions) json[each.key] = precision_json(evaluation, each.figures);
    if (const std::optional<AveragePrecision>& other = evaluation.ultralytics_boxes)
        json["detection"]["ultralytics"] = {{"map", other->map}, {"map50", other->map50}, {"map75", other->map75}};
    if (!whole) json["isInferred"] = evaluation.verdicts != Verdicts::stated;
    if (!whole) return json;
    json["truth"]["unmatched"] = truth.unmatched;
    json["truth"]["unlabelled"] = truth.unlabelled;
    for (std::size_t i = 0; i < run.rows.size(); ++i) json["images"].push_back(image_json(evaluation, i));
    return json;
}

std::string to_json_text(const Evaluation& evaluation) { return to_text(to_json(evaluation, true)) + '\n'; }

}  // namespace sconce::cli
