// One number for each image, which is higher the more it looks like a defect.
#pragma once

#include "console/json.hpp"
#include "results/results.hpp"

namespace sconce::cli {

struct ScoreFlags {
    std::vector<std::string> good;    ///< Empty: the usual names.
    std::vector<std::string> labels;  ///< Empty: all but the good ones.
    std::string by = "score", stage;
    bool below = false;  ///< It is low values that fail.
};

class Scoring {
public:
    Scoring(const RunResults& run, const ScoreFlags& flags);

    /// Whether a label or a folder is that of good parts.
    bool is_good(const std::string& name) const;
    bool has_good_label() const { return has_good_label_; }

    /// What the number is, such as "anomaly score". Empty if the run has none.
    std::string name() const;

    /// For a row that ran. It is floor() where no box or region was found.
    double operator()(const Row& row) const;
    double floor() const { return floor_; }

    /// Where low values fail, the number is the measure's negative. This turns it, or a threshold, back.
    double shown(double number) const { return below_ && number != 0 ? -number : number; }
    bool is_below() const { return below_; }

    /// The rule that rejects what that threshold does, or null if there is no simple one.
    Json rule(double threshold) const;

    /// The boxes or regions that a score comes from, if they are defects.
    const std::vector<RowItem>& findings(const Row& row) const;
    bool is_defect(const RowItem& item) const;
    double of(const RowItem& item) const;

    /// Whether a finding stands for a defect. In a pipeline, that takes a stage to be chosen.
    bool knows_defects() const { return knows_defects_; }

    bool is_anomaly() const { return kind_ == ScoreBasis::anomaly; }
    bool is_count() const { return kind_ == ScoreBasis::count; }
    bool is_best_score() const { return kind_ == ScoreBasis::best && !below_; }
    bool of_findings() const {
        return kind_ == ScoreBasis::best || kind_ == ScoreBasis::measure || (is_count() && !below_);
    }

    /// Whether it counts pixels or findings.
    bool is_whole() const { return by_ == "area" || is_count(); }

private:
    enum class ScoreBasis { none, anomaly, not_good, confidence, class_score, best, measure, count };

    void choose_measure(const RunResults& run);

    std::vector<std::string> good_, labels_;
    std::string by_;
    bool below_, has_good_label_ = false, knows_defects_;
    ScoreBasis kind_ = ScoreBasis::none;
    std::string finding_, stage_;

    std::size_t measure_ = 0;  ///< Its place in measure_names.
    std::string unit_;         ///< Empty for pixels.
    double millimetres_ = 1;   ///< Of that unit, or square ones.
    double floor_ = 0;
};

}  // namespace sconce::cli
