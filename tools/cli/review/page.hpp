// The offline page of report and eval.
//
// NAME.html holds the program and a few numbers for each row, which are enough to count, filter and sort. The rest of
// each row lies in NAME/rows/, in small scripts that are loaded when their rows come into view. Scripts are the only
// files that a page may read from a disk.
#pragma once

#include "evaluation.hpp"

namespace sconce::cli::review {

struct Standing {
    int rank;  ///< The gallery starts with the lowest.
    const char* name;
};

struct Page {
    const Run& run;
    const Scoring& scoring;
    std::string name;
    std::vector<Standing> outcomes;  ///< One for each row.
    std::vector<std::string> notes;
    const Evaluation* evaluation = nullptr;
};

/// The files of page/ as one document, with that JSON in it.
std::string page_around(const std::string& data);

/// Returns the file to open.
fs::path write_page(Page& page, const PageFlags& flags);

}  // namespace sconce::cli::review
