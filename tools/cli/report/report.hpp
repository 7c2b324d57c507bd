#pragma once

#include "gallery/page.hpp"

namespace sconce::cli {

struct ReportFlags {
    std::string results;
    ScoreFlags score;
    PageFlags page;
};

/// Writes report.html among the results.
void write_report(const ReportFlags& flags);

}  // namespace sconce::cli
