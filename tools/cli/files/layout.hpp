// What a folder of results holds.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace sconce::cli::layout {

constexpr std::string_view record = "run.json";
constexpr std::string_view rows = "results.jsonl";
constexpr std::string_view table = "results.csv";

/// The folders of the files that rows point to.
constexpr std::array<std::string_view, 7> outputs{"masks",  "stage_masks", "overlays",     "heat_maps",
                                                  "inputs", "tensors",     "probabilities"};

/// What `report` and `eval` make of the rows.
constexpr std::array<std::string_view, 5> reviews{"report.html", "report", "eval.html", "eval.json", "eval"};

inline bool is_written_by_sconce(std::string_view name) {
    return name == record || name == rows || name == table || name.starts_with(".sconce-") ||
           std::ranges::count(outputs, name) > 0 || std::ranges::count(reviews, name) > 0;
}

}  // namespace sconce::cli::layout
