#include "scoring.hpp"

#include "words.hpp"

namespace sconce::cli::review {

Scoring::Scoring(const Run& run, const ScoreFlags& flags)
    : good_(flags.good), finding_(run.task == "detect" ? "box" : "region") {
    if (good_.empty()) good_ = {"good", "ok", "pass", "normal"};
    for (std::string& name : good_) name = lower_case(name);
    for (int id = 0; id < std::ssize(run.labels); ++id) has_good_label_ |= is_good(run.label(id));

    if (flags.by == "area") {
        if (!run.lists_findings)
            throw std::runtime_error("--by area needs boxes or regions, and these results have none");
        kind_ = Kind::largest;
    } else if (run.task == "anomaly") {
        kind_ = Kind::anomaly;
    } else if (run.task == "classify") {
        kind_ = has_good_label_ ? Kind::not_good : Kind::confidence;
    } else if (run.lists_findings && run.task != "pipeline") {  // whose first stage finds parts, and not defects
        kind_ = Kind::best;
    }
}

bool Scoring::is_good(const std::string& name) const { return std::ranges::count(good_, lower_case(name)) > 0; }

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
        for (const Item& item : row.classes) score += is_good(item.label) ? item.score : 0;
        return 1 - score;
    }
    for (const Item& item : row.regions.empty() ? row.boxes : row.regions) {
        if (!is_good(item.label)) score = std::max(score, is_area() ? item.area : item.score);
    }
    return score;
}

}  // namespace sconce::cli::review
