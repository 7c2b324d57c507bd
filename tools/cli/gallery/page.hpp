// The offline page of report and eval.
//
// NAME.html holds the program and a few numbers for each row, which are enough to count, filter and sort. The rest of
// each row lies in NAME/rows/, in small scripts that are loaded when their rows come into view. Scripts are the only
// files that a page may read from a disk.
#pragma once

#include <functional>

#include "console/json.hpp"
#include "files/paths.hpp"
#include "gallery/raster.hpp"
#include "results/scoring.hpp"

namespace sconce::cli {

struct PageFlags {
    std::string images;
    std::size_t pictures = 500;
};

struct GalleryGroup {
    int rank;  ///< The gallery starts with the lowest.
    const char* name;
};

/// What eval knows of a row.
// NOLINTNEXTLINE(bugprone-exception-escape): a null Json allocates nothing
struct RowTruth {
    std::string words;
    bool defective = false, wrong_class = false;
    double score_at_defect = 0;
    std::optional<double> agreement;  ///< Its Dice, or else the F1 of its objects.
    Json facts;                       ///< Pairs of a name and a text.
    std::vector<Bounds> boxes;
    std::vector<Polygon> polygons;
    std::vector<NamedPoint> points;
};

// NOLINTNEXTLINE(bugprone-exception-escape): a null Json allocates nothing
struct GalleryPage {
    const RunResults& run;
    const Scoring& scoring;
    std::string name;
    std::vector<GalleryGroup> outcomes;  ///< One for each row.
    std::vector<std::string> notes;

    // Empty for a report.
    Json evaluation;
    std::vector<RowTruth> truth;  ///< One for each row.
    std::function<Raster(std::size_t row)> truth_layer;
};

/// The files of page/ as one document, with that JSON in it.
std::string page_around(const std::string& data);

/// Returns the file to open.
fs::path write_page(GalleryPage& page, const PageFlags& flags);

}  // namespace sconce::cli
