#include "report/report.hpp"

#include "console/console.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "results/stages.hpp"

namespace sconce::cli {
namespace {

/// Without rules nothing passes or fails, and the page says only whether something was found.
GalleryGroup group_of(const RunResults& run, const Scoring& scoring, const Row& row) {
    if (!row.ran()) return {0, "error"};
    if (!row.verdict.empty()) return row.verdict == "pass" ? GalleryGroup{3, "pass"} : GalleryGroup{1, "fail"};
    const auto is_defect = [&](const RowItem& item) { return scoring.is_defect(item); };
    bool found = std::ranges::any_of(row.boxes, is_defect) || std::ranges::any_of(row.regions, is_defect);
    if (run.task == "classify" && scoring.has_good_label()) {
        found =
            row.classes.empty() || is_defect(row.classes[0]) || (run.judged.labels.size() == 1 && scoring(row) > 0.5);
    } else if (!run.lists_findings) {
        return {5, "ran"};
    }
    return found ? GalleryGroup{2, "found"} : GalleryGroup{4, "clear"};
}

}  // namespace

void write_report(const ReportFlags& flags) {
    RunResults run = read_results(flags.results);
    if (!flags.score.stage.empty() || flags.score.by != "score") choose_stage(run, flags.score.stage, Geometry::any);
    const Scoring scoring(run, flags.score);
    GalleryPage page{run, scoring, "report", {}, run.gaps};
    for (const Row& row : run.rows) page.outcomes.push_back(group_of(run, scoring, row));
    note_omissions(run, page.notes);
    for (const std::string& note : page.notes) tell("warning: " + note);
    tell(counted(run.rows.size(), "row") + " in " + path_text(write_page(page, flags.page)));
}

}  // namespace sconce::cli
