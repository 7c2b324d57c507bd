#include "results/scoring.hpp"

#include <cmath>

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {

Scoring::Scoring(const RunResults& run, const ScoreFlags& flags)
    : good_(flags.good),
      by_(lower_case(flags.by)),
      below_(flags.below),
      knows_defects_(run.lists_findings && run.judged.task != "pipeline"),
      finding_(run.judged.makes_boxes() ? "box" : "region"),
      stage_(run.judged.name) {
    if (good_.empty()) good_ = {"good", "ok", "pass", "normal"};
    for (std::string& name : good_) name = lower_case(name);
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) has_good_label_ |= is_good(run.judged.label(id));
    for (const std::string& name : flags.labels) {
        const std::optional<int> id = run.judged.id_named(name);
        if (!id)
            throw std::runtime_error("--label is \"" + name + "\", but the model's labels are " +
                                     listed(run.judged.labels));
        labels_.push_back(run.judged.label(*id));
    }

    if (by_ == "anomaly_score" || (by_ == "score" && run.task == "anomaly")) {
        if (run.task != "anomaly" && std::ranges::count(run.stages, "anomaly", &JudgedModel::task) == 0)
            throw std::runtime_error("--by anomaly_score needs an anomaly model, and the task is " + run.task);
        kind_ = ScoreBasis::anomaly;
    } else if (by_ != "score") {
        choose_measure(run);
    } else if (run.task == "classify") {
        kind_ = !labels_.empty() ? ScoreBasis::class_score
                                 : (has_good_label_ ? ScoreBasis::not_good : ScoreBasis::confidence);
    } else if (knows_defects_ && (run.task != "pipeline" || !flags.stage.empty())) {  // else its rules decide
        kind_ = ScoreBasis::best;
    }

    if (!of_findings() || is_count()) return;
    for (int id = 0; flags.labels.empty() && has_good_label_ && id < std::ssize(run.judged.labels); ++id) {
        if (const std::string label = run.judged.label(id); !is_good(label) && !is_background_name(label))
            labels_.push_back(label);
    }
    if (by_ == "angle") floor_ = -180;
    for (const Row& row : run.rows) {
        for (const RowItem& item : findings(row)) {
            if (!unit_.empty() && !item.millimetres)
                throw std::runtime_error("--by " + by_ + " needs the size of a pixel, and " + row.name +
                                         " has none. Run it with --pixel-size");
            if (below_) floor_ = std::min(floor_, std::floor(2 * of(item)) - 1);
        }
    }
}

void Scoring::choose_measure(const RunResults& run) {
    const std::string name = by_.substr(0, by_.find('_'));
    const auto* found = std::find(measure_names.data(), measure_names.data() + measure_names.size(), name);
    measure_ = static_cast<std::size_t>(found - measure_names.data());
    for (const LengthUnit& unit : length_units) {
        if (name == "angle" || by_ != cat(name, '_', unit.name, name == "area" ? "2" : "")) continue;
        unit_ = by_.substr(name.size() + 1);
        millimetres_ = std::pow(unit.millimetres, name == "area" ? 2 : 1);
    }
    if (by_ != "count" && (measure_ == measure_names.size() || (name != by_ && unit_.empty()))) {
        throw std::runtime_error(cat("--by is \"", by_, "\", but must be one of: score, anomaly_score, count, ",
                                     join(measure_names), ". A size may have its unit, as in length_mm or area_mm2"));
    }
    if (!run.lists_findings)
        throw std::runtime_error("--by " + by_ + " needs boxes or regions, and these results have none");
    if (!knows_defects_)
        throw std::runtime_error("--by " + by_ + " needs the stage that finds the defects. Name it with --stage");
    kind_ = by_ == "count" ? ScoreBasis::count : ScoreBasis::measure;
}

bool Scoring::is_good(const std::string& name) const { return std::ranges::count(good_, lower_case(name)) > 0; }

const std::vector<RowItem>& Scoring::findings(const Row& row) const {
    return finding_ == "box" || (stage_.empty() && row.regions.empty()) ? row.boxes : row.regions;
}

bool Scoring::is_defect(const RowItem& item) const {
    if (!stage_.empty() && item.stage != stage_) return false;
    return labels_.empty() ? !is_good(item.label) && !is_background_name(item.label)
                           : std::ranges::count(labels_, item.label) > 0;
}

double Scoring::of(const RowItem& item) const {
    if (kind_ != ScoreBasis::measure) return shown(item.score);
    return shown(unit_.empty() ? item.pixels[measure_]
                               : item.millimetres.value_or(ItemMeasures())[measure_] / millimetres_);
}

std::string Scoring::name() const {
    switch (kind_) {
        case ScoreBasis::anomaly:
            return "anomaly score";
        case ScoreBasis::not_good:
            return "defect score";
        case ScoreBasis::confidence:
            return "best class's score";
        case ScoreBasis::class_score:
            return "score for " + listed(labels_);
        case ScoreBasis::best:
            return (below_ ? "worst " : "best ") + finding_ + "'s score";
        case ScoreBasis::measure:
            return cat(below_ ? "smallest " : "largest ", finding_, by_.starts_with("area") ? "'s " : " ",
                       measure_names[measure_], unit_.empty() ? "" : " in ", unit_);
        case ScoreBasis::count:
            return finding_ + " count";
        default:
            return "";
    }
}

Json Scoring::rule(double threshold) const {
    if (kind_ == ScoreBasis::none || kind_ == ScoreBasis::not_good || kind_ == ScoreBasis::confidence) return nullptr;
    Json json = Json::object();
    if (!stage_.empty() && !is_anomaly()) json["stage"] = stage_;
    if (!labels_.empty() && !is_anomaly()) json["label"] = labels_.size() == 1 ? Json(labels_[0]) : Json(labels_);
    const double limit = shown(threshold);
    const Json whole = std::llround(below_ ? std::floor(limit) : std::ceil(limit));
    json[is_anomaly() ? "anomaly_score" : by_][below_ ? "at_most" : "at_least"] = is_whole() ? whole : Json(limit);
    return json;
}

double Scoring::operator()(const Row& row) const {
    if (kind_ == ScoreBasis::anomaly) return shown(row.anomaly_score.value_or(0));
    if (kind_ == ScoreBasis::confidence) return shown(row.classes.empty() ? 0 : row.classes[0].score);
    double score = 0;
    if (kind_ == ScoreBasis::not_good || kind_ == ScoreBasis::class_score) {
        for (const RowItem& item : row.classes) {
            if (kind_ == ScoreBasis::not_good) score += is_good(item.label) ? item.score : 0;
            if (kind_ == ScoreBasis::class_score && is_defect(item)) score = std::max(score, item.score);
        }
        return shown(kind_ == ScoreBasis::not_good ? 1 - score : score);
    }
    score = floor_;
    for (const RowItem& item : findings(row)) {
        if (is_defect(item)) score = is_count() ? score + 1 : std::max(score, of(item));
    }
    return is_count() ? shown(score) : score;
}

}  // namespace sconce::cli
