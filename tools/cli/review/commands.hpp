// The commands that read results: report, eval and diff.
#pragma once

#include <optional>

#include "../commands.hpp"

namespace sconce::cli::review {

struct ScoreFlags {
    std::vector<std::string> good;  ///< Empty: the usual names.
    std::string by = "score", stage;
};

struct PageFlags {
    std::string images;
    std::size_t pictures = 500;
};

struct ReportFlags {
    std::string results;
    ScoreFlags score;
    PageFlags page;
};

struct TruthFlags {
    std::string masks, yolo, names, mask_values;
    std::optional<int> ignore_id, yolo_offset;
};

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

struct DiffFlags {
    std::string first, second;
    double tolerance = 0.01, iou = 0.9;
    bool json = false;
};

Exit report(const ReportFlags& flags);
Exit eval(const ModelFlags& model, const EvalFlags& flags);
Exit diff(const DiffFlags& flags);

}  // namespace sconce::cli::review
