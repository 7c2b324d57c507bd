#include "results/scoring.hpp"

#include "base/text.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {

Scoring::Scoring(const RunResults& run, const ScoreFlags& flags)
    : good_(flags.good),
      knows_defects_(run.lists_findings && run.judged.task != "pipeline"),
      finding_(run.judged.task == "detect" ? "box" : "region"),
      stage_(run.judged.name) {
    if (good_.empty()) good_ = {"good", "ok", "pass", "normal"};
    for (std::string& name : good_) name = lower_case(name);
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) has_good_label_ |= is_good(run.judged.label(id));

    if (flags.by == "area") {
        if (!run.lists_findings)
            throw std::runtime_error("--by area needs boxes or regions, and these results have none");
        if (!knows_defects_)
            throw std::runtime_error("--by area needs the stage that finds the defects. Name it with --stage");
        kind_ = Kind::largest;
    } else if (run.task == "anomaly") {
        kind_ = Kind::anomaly;
    } else if (run.task == "classify") {
        kind_ = has_good_label_ ? Kind::not_good : Kind::confidence;
    } else if (knows_defects_ && (run.task != "pipeline" || !flags.stage.empty())) {  // else its rules decide
        kind_ = Kind::best;
    }
}

bool Scoring::is_good(const std::string& name) const { return std::ranges::count(good_, lower_case(name)) > 0; }

const std::vector<RowItem>& Scoring::findings(const Row& row) const {
    return finding_ == "box" || (stage_.empty() && row.regions.empty()) ? row.boxes : row.regions;
}

bool Scoring::is_defect(const RowItem& item) const {
    return (stage_.empty() || item.stage == stage_) && !is_good(item.label) && !is_background_name(item.label);
}

std::string Scoring::name() const {
    switch (kind_) {
        case Kind::anomaly:
            return "anomaly score";
        case Kind::not_good:
            return "defect score";
        case Kind::confidence:
            return "best class's score";
        case Kind::best:
            return "best " + finding_ + "'s score";
        case Kind::largest:
            return "largest " + finding_ + "'s area";
        default:
            return "";
    }
}

double Scoring::operator()(const Row& row) const {
    if (kind_ == Kind::anomaly) return row.anomaly_score.value_or(0);
    if (kind_ == Kind::confidence) return row.classes.empty() ? 0 : row.classes[0].score;
    double score = 0;
    if (kind_ == Kind::not_good) {
        for (const RowItem& item : row.classes) score += is_good(item.label) ? item.score : 0;
        return 1 - score;
    }
    for (const RowItem& item : findings(row)) {
        if (is_defect(item)) score = std::max(score, of(item));
    }
    return score;
}

}  // namespace sconce::cli
