// One number for each image, which is higher the more it looks like a defect.
#pragma once

#include "commands.hpp"
#include "results.hpp"

namespace sconce::cli::review {

class Scoring {
public:
    Scoring(const Run& run, const ScoreFlags& flags);

    /// Whether a label or a folder is that of good parts.
    bool is_good(const std::string& name) const;
    bool has_good_label() const { return has_good_label_; }

    /// What the number is, such as "anomaly score". Empty if the run has none.
    std::string name() const;

    /// For a row that ran. It is 0 where no box or region was found.
    double operator()(const Row& row) const;

    bool of_findings() const { return kind_ == Kind::best || kind_ == Kind::largest; }
    bool is_area() const { return kind_ == Kind::largest; }

private:
    enum class Kind { none, anomaly, not_good, confidence, best, largest };

    std::vector<std::string> good_;
    bool has_good_label_ = false;
    Kind kind_ = Kind::none;
    std::string finding_;
};

}  // namespace sconce::cli::review
