// A run held against the truth.
#pragma once

#include "console/json.hpp"
#include "eval/location.hpp"
#include "gallery/page.hpp"
#include "metrics/average_precision.hpp"
#include "metrics/object_counts.hpp"
#include "metrics/surface_distance.hpp"
#include "metrics/thresholds.hpp"
#include "run/run.hpp"

namespace sconce::cli {

struct EvalFlags {
    std::string images;  ///< Empty where the first argument names results, and not a model.
    RunFlags run;
    TruthFlags truth;
    ScoreFlags score;
    PageFlags page;
    std::string split;
    std::optional<double> threshold, max_escapes, max_false_rejects;  ///< The limits are in percent.
    double overlap = 0.5;
    std::vector<double> sigmas;
    bool no_verdicts = false;
    bool json = false;
};

/// What became of a part, with the worst first. Where nothing says which parts are rejected, a classifier is just wrong
/// or correct, and any other model just ran.
enum class PartOutcome { error, escape, rejected_elsewhere, false_reject, wrong_class, caught, passed, correct, ran };

const char* name_of(PartOutcome outcome);

/// Of one class in one image.
struct ClassAgreement {
    int id = 0;
    double dice = 0;
    std::optional<SurfaceDistance> distance;  ///< Empty if only one of the masks has the class.
};

struct ImageJudgement {
    std::string truth;  ///< Its classes, in words.
    PartOutcome outcome = PartOutcome::error;
    bool wrong_class = false;
    std::optional<double> iou, dice;  ///< Of all its classes together but the background, where either mask has one.
    std::optional<SurfaceDistance>
        distance;  ///< The largest of its classes' Hausdorff distances, and the means of the rest.
    std::vector<ClassAgreement> classes;
    ObjectCounts objects;
    DefectHit location;
};

/// The means of the images' own figures, each over those that have it.
struct ImageMeans {
    std::size_t images = 0, with_distance = 0;
    double dice = 0, median_dice = 0;
    SurfaceDistance distance;
};

struct PrecisionTable {
    const char* key;  ///< In JSON.
    const char* title;
    AveragePrecision figures;
};

/// Whether the job's images pass or fail.
enum class Verdicts {
    none,      ///< As for vessels or cells, which every image has.
    inferred,  ///< Nothing says so, but some images have labelled objects and some have none.
    stated,    ///< By rules, a good class, an anomaly model or a flag.
};

struct Evaluation {
    /// `known` has an image for each row.
    Evaluation(const RunResults& judged, Truth known, const EvalFlags& flags);

    const RunResults& run;
    Scoring scoring;
    Truth truth;
    std::vector<ImageJudgement> images;  ///< One for each row.
    Verdicts verdicts = Verdicts::none;
    std::size_t failed = 0, defective = 0, good = 0;

    std::optional<ThresholdCurve> curve;
    std::vector<OperatingPoint> table;
    OperatingPoint chosen;
    std::string choice;                         ///< Why that threshold, as a phrase.
    std::optional<OperatingPoint> by_rules;     ///< What the rows' own verdicts come to.
    std::optional<OperatingPoint> by_findings;  ///< Without either: a part is rejected if anything is found on it.

    std::optional<Confusion> classes, pixels;  ///< By the ids of `truth.classes`.
    std::optional<ImageMeans> means;
    bool is_in_millimetres = false;  ///< Of the surface distances.

    std::optional<ObjectCounts> objects;
    std::string object_shape;  ///< What the objects' overlaps are of: "boxes", "rotated boxes" or "pixels".
    double overlap = 0;
    std::optional<double> least_score;  ///< Of the findings that count for `objects`.
    bool has_object_classes = true;     ///< Otherwise all are of class 1.
    std::vector<PrecisionTable> precisions;
    std::optional<AveragePrecision> ultralytics_boxes;
    std::vector<std::string> notes;

    /// Whether every input ran, and all of the truth was used.
    bool complete() const { return failed == 0 && run.gaps.empty() && truth.is_complete; }

    std::string object_label(int id) const;

    /// "defective part", or where that is not known, "image with objects".
    std::string faulty(std::size_t count) const;
};

/// Unless `whole`, it is for the page: without `curve` and `images`, and with thresholds as Scoring has them.
Json to_json(const Evaluation& evaluation, bool whole);
std::string to_json_text(const Evaluation& evaluation);
std::string to_plain_text(const Evaluation& evaluation);

}  // namespace sconce::cli
