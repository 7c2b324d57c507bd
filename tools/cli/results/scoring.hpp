// One number for each image, which is higher the more it looks like a defect.
#pragma once

#include "results/results.hpp"

namespace sconce::cli {

struct ScoreFlags {
    std::vector<std::string> good;  ///< Empty: the usual names.
    std::string by = "score", stage;
};

class Scoring {
public:
    Scoring(const RunResults& run, const ScoreFlags& flags);

    /// Whether a label or a folder is that of good parts.
    bool is_good(const std::string& name) const;
    bool has_good_label() const { return has_good_label_; }

    /// What the number is, such as "anomaly score". Empty if the run has none.
    std::string name() const;

    /// For a row that ran. It is 0 where no box or region was found.
    double operator()(const Row& row) const;

    /// The boxes or regions that a score comes from, if they are defects.
    const std::vector<RowItem>& findings(const Row& row) const;
    bool is_defect(const RowItem& item) const;
    double of(const RowItem& item) const { return is_area() ? item.area : item.score; }

    /// Whether a finding stands for a defect. In a pipeline, that takes a stage to be chosen.
    bool knows_defects() const { return knows_defects_; }

    bool is_anomaly() const { return kind_ == Kind::anomaly; }
    bool of_findings() const { return kind_ == Kind::best || kind_ == Kind::largest; }
    bool is_area() const { return kind_ == Kind::largest; }

private:
    enum class Kind { none, anomaly, not_good, confidence, best, largest };

    std::vector<std::string> good_;
    bool has_good_label_ = false, knows_defects_;
    Kind kind_ = Kind::none;
    std::string finding_, stage_;
};

}  // namespace sconce::cli
