#include "../console_text.hpp"
#include "page.hpp"
#include "stages.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

/// Without rules nothing passes or fails, and the page says only whether something was found.
Standing standing_of(const Run& run, const Scoring& scoring, const Row& row) {
    if (!row.ran()) return {0, "error"};
    if (!row.verdict.empty()) return row.verdict == "pass" ? Standing{3, "pass"} : Standing{1, "fail"};
    const auto is_defect = [&](const Item& item) { return scoring.is_defect(item); };
    bool found = std::ranges::any_of(row.boxes, is_defect) || std::ranges::any_of(row.regions, is_defect);
    if (run.task == "classify" && scoring.has_good_label()) {
        found =
            row.classes.empty() || is_defect(row.classes[0]) || (run.judged.labels.size() == 1 && scoring(row) > 0.5);
    } else if (!run.lists_findings) {
        return {5, "ran"};
    }
    return found ? Standing{2, "found"} : Standing{4, "clear"};
}

}  // namespace

Exit report(const ReportFlags& flags) {
    Run run = read_run(flags.results);
    if (!flags.score.stage.empty() || flags.score.by == "area")
        choose_stage(run, flags.score.stage, Truth::Kind::folders);
    const Scoring scoring(run, flags.score);
    Page page{run, scoring, "report", {}, run.gaps};
    for (const Row& row : run.rows) page.outcomes.push_back(standing_of(run, scoring, row));
    note_omissions(run, page.notes);
    for (const std::string& note : page.notes) tell("warning: " + note);
    tell(counted(run.rows.size(), "row") + " in " + to_utf8(write_page(page, flags.page)));
    return all_ran;
}

}  // namespace sconce::cli::review
