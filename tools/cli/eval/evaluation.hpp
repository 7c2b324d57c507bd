// A run held against the truth.
#pragma once

#include "console/json.hpp"
#include "eval/location.hpp"
#include "gallery/page.hpp"
#include "metrics/average_precision.hpp"
#include "metrics/confusion.hpp"
#include "metrics/thresholds.hpp"
#include "run/run.hpp"

namespace sconce::cli {

struct EvalFlags {
    std::string images;  ///< Empty where the first argument names results, and not a model.
    RunFlags run;
    TruthFlags truth;
    ScoreFlags score;
    PageFlags page;
    std::optional<double> threshold;
    double max_escapes = 0;  ///< In percent.
    bool json = false;
};

/// What became of a part, with the worst first. Where nothing says which parts are rejected, a classifier is just wrong
/// or correct, and any other model just ran.
enum class Outcome { error, escape, rejected_elsewhere, false_reject, wrong_class, caught, passed, correct, ran };

const char* name_of(Outcome outcome);

struct ImageJudgement {
    std::string truth;  ///< Its classes, in words.
    Outcome outcome = Outcome::error;
    bool wrong_class = false;
    std::optional<double> iou;  ///< Of all its defects together, where either mask has one.
    DefectHit location;
};

struct Evaluation {
    /// `found` is from find_truth().
    Evaluation(const RunResults& judged, Truth found, const EvalFlags& flags);

    const RunResults& run;
    Scoring scoring;
    Truth truth;
    std::vector<ImageJudgement> images;  ///< One for each row.
    std::size_t failed = 0, defective = 0, good = 0;

    std::optional<ThresholdCurve> curve;
    std::vector<OperatingPoint> table;
    OperatingPoint chosen;
    std::string choice;                         ///< Why that threshold, as a phrase.
    std::optional<OperatingPoint> by_rules;     ///< What the rows' own verdicts come to.
    std::optional<OperatingPoint> by_findings;  ///< Without either: a part is rejected if anything is found on it.

    std::vector<std::string> labels;  ///< For `classes`, which may need more than the model has.
    std::optional<Confusion> classes, pixels;
    std::optional<AveragePrecision> boxes;
    std::vector<std::string> notes;

    /// Whether every input ran, and all of the truth was used.
    bool complete() const { return failed == 0 && run.gaps.empty() && truth.unmatched.empty(); }
};

/// `curve` and `images` are left out unless `whole`.
Json to_json(const Evaluation& evaluation, bool whole);
std::string to_json_text(const Evaluation& evaluation);
std::string to_plain_text(const Evaluation& evaluation);

}  // namespace sconce::cli
