#include "eval/evaluation.hpp"

#include <array>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "eval/judge_places.hpp"
#include "eval/tuning.hpp"

namespace sconce::cli {
namespace {

void judge_classes(Evaluation& evaluation) {
    const RunResults& run = evaluation.run;
    const bool single = run.judged.labels.size() == 1 && run.judged.knows_classes;
    PairCounts counts;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const Row& row = run.rows[i];
        const int wanted = evaluation.truth.images[i].id.value_or(0);
        int found = row.classes.empty() ? no_answer : row.classes[0].id;
        if (single && found == 0 && row.classes[0].score <= 0.5) found = 1;
        if (found >= std::ssize(evaluation.truth.classes.labels))
            throw std::runtime_error(row.name + " has a class that run.json has no label for");
        ++counts[{wanted, found}];
        evaluation.images[i].wrong_class = found != wanted;
    }
    evaluation.classes.emplace(counts);
}

/// A class that a row does not list has no score there.
void note_unlisted_good_class(Evaluation& evaluation) {
    const auto is_good = [&](const RowItem& item) { return evaluation.scoring.is_good(item.label); };
    const auto count = std::ranges::count_if(
        evaluation.run.rows, [&](const Row& row) { return row.ran() && std::ranges::none_of(row.classes, is_good); });
    if (count == 0) return;
    evaluation.notes.push_back(
        "The good class is not among the best classes of " + counted(count, "image") +
        ", whose defect score is taken as 1. For the exact score, raise output.top in the recipe.");
}

/// Gives each image its outcome, and returns the counts. The two tests take the place of a row that ran.
template <class Rejects, class IsForDefect>
OperatingPoint sort_parts(Evaluation& evaluation, Rejects rejects, IsForDefect is_for_defect) {
    OperatingPoint point;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const bool defective = evaluation.truth.images[i].defective;
        PartOutcome& outcome = evaluation.images[i].outcome;
        if (!evaluation.run.rows[i].ran()) {
            point.false_rejects += defective ? 0 : 1;
            continue;
        }
        if (defective) {
            outcome = !rejects(i) ? PartOutcome::escape
                                  : (is_for_defect(i) ? PartOutcome::caught : PartOutcome::rejected_elsewhere);
        } else {
            outcome = rejects(i) ? PartOutcome::false_reject : PartOutcome::passed;
        }
        point.escapes += outcome == PartOutcome::escape ? 1 : 0;
        point.false_rejects += outcome == PartOutcome::false_reject ? 1 : 0;
        point.rejected_elsewhere += outcome == PartOutcome::rejected_elsewhere ? 1 : 0;
    }
    return point;
}

/// By the threshold, or else by the verdicts, or else by whether anything was found.
void settle_outcomes(Evaluation& evaluation) {
    const std::vector<Row>& rows = evaluation.run.rows;
    const Scoring& scoring = evaluation.scoring;
    std::vector<ImageJudgement>& images = evaluation.images;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (rows[i].ran())
            images[i].outcome = !evaluation.classes
                                    ? PartOutcome::ran
                                    : (images[i].wrong_class ? PartOutcome::wrong_class : PartOutcome::correct);
    }
    if (evaluation.verdicts == Verdicts::none) return;
    if (evaluation.run.has_rules) {
        evaluation.by_rules = sort_parts(
            evaluation, [&](std::size_t i) { return rows[i].verdict != "pass"; },
            [&](std::size_t i) { return images[i].location.verdict_is_for_defect; });
    }
    if (evaluation.curve) {
        const double threshold = evaluation.chosen.threshold;
        sort_parts(
            evaluation, [&](std::size_t i) { return scoring(rows[i]) >= threshold; },
            [&](std::size_t i) { return images[i].location.score >= threshold; });
    } else if (!evaluation.by_rules && scoring.knows_defects()) {
        const auto is_defect = [&](const RowItem& item) { return scoring.is_defect(item); };
        evaluation.by_findings = sort_parts(
            evaluation, [&](std::size_t i) { return std::ranges::any_of(scoring.findings(rows[i]), is_defect); },
            [&](std::size_t i) { return images[i].location.has_finding; });
    }

    std::vector<std::string> names;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (images[i].outcome == PartOutcome::rejected_elsewhere) names.push_back(rows[i].name);
    }
    if (names.empty()) return;
    evaluation.notes.push_back(
        "Rejected only for something away from the labelled defect: " + counted(names.size(), "part") + " (" +
        listed(names) + "). Such a part may escape next time.");
}

Verdicts verdicts_of(const Evaluation& evaluation, const EvalFlags& flags) {
    if (flags.no_verdicts) return Verdicts::none;
    const RunResults& run = evaluation.run;
    const Scoring& scoring = evaluation.scoring;
    const auto is_good = [&](const ImageTruth& image) { return scoring.is_good(image.folder); };
    const bool is_asked =
        flags.max_escapes || flags.max_false_rejects || flags.score.by != "score" || !flags.score.good.empty();
    if (is_asked || run.has_rules || run.task == "anomaly" || std::ranges::any_of(evaluation.truth.images, is_good))
        return Verdicts::stated;
    if (run.task == "classify") return scoring.has_good_label() || flags.threshold ? Verdicts::stated : Verdicts::none;
    if (scoring.has_good_label() && evaluation.good > 0) return Verdicts::stated;
    // A few empty images are found among those of any job, and a part has few defects where a smear has many cells.
    const bool is_crowded = evaluation.objects && evaluation.objects->totals().truth >= 5 * evaluation.defective;
    const bool looks_like_inspection = 10 * evaluation.good >= run.rows.size() && !is_crowded;
    return evaluation.good > 0 && (looks_like_inspection || flags.threshold) ? Verdicts::inferred : Verdicts::none;
}

}  // namespace

std::string Evaluation::object_label(int id) const { return has_object_classes ? run.judged.label(id) : "any"; }

std::string Evaluation::faulty(std::size_t count) const {
    return verdicts == Verdicts::stated ? counted(count, "defective part") : counted(count, "image") + " with objects";
}

const char* name_of(PartOutcome outcome) {
    constexpr std::array names{
        "error", "escape", "rejected_elsewhere", "false_reject", "wrong_class", "caught", "passed", "correct", "ran"};
    return names[static_cast<std::size_t>(outcome)];
}

Evaluation::Evaluation(const RunResults& judged, Truth known, const EvalFlags& flags)
    : run(judged), scoring(run, flags.score), truth(std::move(known)), images(run.rows.size()), notes(run.gaps) {
    std::vector<std::string> errors;
    for (const Row& row : run.rows) {
        if (!row.ran()) errors.push_back(row.name);
    }
    failed = errors.size();
    if (failed == images.size()) throw std::runtime_error("no input ran. The first error is: " + run.rows[0].error);
    note_omissions(run, notes);
    for (std::size_t i = 0; i < images.size(); ++i) images[i].truth = truth.images[i].folder;
    if (truth.kind != LabelKind::folders) judge_places(*this, flags);
    if (truth.kind == LabelKind::folders && run.task == "classify") judge_classes(*this);
    notes.insert(notes.end(), truth.notes.begin(), truth.notes.end());
    defective = std::ranges::count(truth.images, true, &ImageTruth::defective);
    good = images.size() - defective;
    verdicts = verdicts_of(*this, flags);
    for (ImageJudgement& image : images) {
        if (image.truth.empty()) image.truth = verdicts == Verdicts::none ? "nothing" : "good";
        if (image.truth == "marked" && verdicts == Verdicts::stated) image.truth = "defective";
    }
    if (failed > 0) {
        notes.insert(notes.begin() + std::ssize(run.gaps),
                     cat("Counted as ", verdicts == Verdicts::none ? "" : "rejected, and as ",
                         "finding nothing: ", counted(failed, "input"), " that did not run (", listed(errors), ")."));
    }

    const bool lacks_good_class = run.task == "classify" && good == 0 && !scoring.has_good_label();
    if (lacks_good_class && !flags.no_verdicts) {
        notes.emplace_back("No class is that of good parts, so there is no threshold. Name one with --good.");
    } else if (verdicts != Verdicts::none && !scoring.name().empty()) {
        choose_threshold(*this, flags);
        if (curve && run.task == "classify" && scoring.has_good_label() && flags.score.labels.empty())
            note_unlisted_good_class(*this);
    }
    settle_outcomes(*this);
    if (!curve && flags.threshold && !least_score)
        throw std::runtime_error(
            "--threshold needs a score that tells good parts from others, and these results have none");
    if (!curve && !by_rules && !by_findings && !classes && !pixels && !objects &&
        (scoring.name().empty() || verdicts == Verdicts::none))
        throw std::runtime_error("these results have neither a score nor a verdict to judge. Give the model rules");
}

}  // namespace sconce::cli
