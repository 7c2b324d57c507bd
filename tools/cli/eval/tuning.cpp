#include "eval/tuning.hpp"

#include <limits>

#include "base/text.hpp"
#include "console/wording.hpp"

namespace sconce::cli {
namespace {

bool has_run(const Evaluation& evaluation, bool defective) {
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        if (evaluation.truth.images[i].defective == defective && evaluation.run.rows[i].ran()) return true;
    }
    return false;
}

std::size_t share_of(std::size_t count, double percent) {
    return static_cast<std::size_t>(percent / 100 * static_cast<double>(count) + 1e-9);
}

std::string limit_text(double percent) { return percent == 0 ? "no" : "at most " + shortest(percent) + '%'; }

std::size_t rejected_elsewhere(const Evaluation& evaluation, double threshold) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        if (evaluation.images[i].location.score < threshold && evaluation.scoring(evaluation.run.rows[i]) >= threshold)
            ++count;
    }
    return count;
}

/// With `at_defects`, a part with a finding at its defect has the score of that finding.
ThresholdCurve curve_of(const Evaluation& evaluation, bool at_defects) {
    const Scoring& scoring = evaluation.scoring;
    std::vector<ScoredPart> parts;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const Row& row = evaluation.run.rows[i];
        const DefectHit& location = evaluation.images[i].location;
        const double score = row.ran() ? scoring(row) : std::numeric_limits<double>::infinity();
        parts.push_back({at_defects && location.has_finding ? std::min(score, location.score) : score,
                         evaluation.truth.images[i].defective});
    }
    return {std::move(parts), scoring.is_whole(), scoring.is_best_score() ? evaluation.run.judged.threshold : 0};
}

/// `unseen` is how many defective parts have no finding. Rejecting those would mean rejecting every part.
void suggest_threshold(Evaluation& evaluation, double max_escapes, std::size_t unseen) {
    const ThresholdCurve& curve = *evaluation.curve;
    const bool of_findings = evaluation.scoring.of_findings();
    const double floor = evaluation.scoring.floor();
    const std::size_t allowed = share_of(evaluation.defective, max_escapes);
    OperatingPoint& chosen = evaluation.chosen = curve.best_for(std::max(allowed, unseen));
    evaluation.choice = "the fewest false rejects for " + limit_text(max_escapes) + " escapes";
    if (of_findings && chosen.threshold <= floor && curve.points()[0].threshold == floor)
        chosen = curve.at(curve.points()[1].threshold);
    if (chosen.escapes > allowed) evaluation.choice = "the fewest escapes that these results allow";

    // A false alarm must not lift the threshold above the defect's own finding.
    const double lower = of_findings ? curve_of(evaluation, true).best_for(std::max(allowed, unseen)).threshold : floor;
    if (of_findings && lower > floor && lower < chosen.threshold &&
        rejected_elsewhere(evaluation, lower) < rejected_elsewhere(evaluation, chosen.threshold)) {
        chosen = curve.at(lower);
        evaluation.choice += ", going by the findings at the defects";
    }
    if (const std::size_t count = rejected_elsewhere(evaluation, chosen.threshold); count > 0)
        evaluation.choice += ", but with " + counted(count, "part") + " rejected only by chance";
}

}  // namespace

void choose_threshold(Evaluation& evaluation, const EvalFlags& flags) {
    // A threshold trades one kind of mistake for the other. Only a limit on false rejects can do with good parts alone.
    const bool has_good = has_run(evaluation, false);
    if (!flags.threshold && !(has_good && (flags.max_false_rejects || has_run(evaluation, true)))) {
        return evaluation.notes.push_back(
            cat("No ", has_good ? "defective" : "good",
                " part has a result, so no threshold is suggested. Add some, or judge one with --threshold T."));
    }
    const ThresholdCurve& curve = evaluation.curve.emplace(curve_of(evaluation, false));
    const bool has_clear_parts =
        evaluation.scoring.of_findings() && curve.points()[0].threshold == evaluation.scoring.floor();
    const std::size_t unseen = has_clear_parts ? curve.points()[1].escapes : 0;
    if (unseen > 0) {
        evaluation.notes.push_back("Nothing was found on " + evaluation.faulty(unseen) +
                                   ", which no threshold here can catch. A lower threshold in the recipe may.");
    }
    OperatingPoint& chosen = evaluation.chosen;
    if (flags.threshold) {
        chosen = curve.at(evaluation.scoring.shown(*flags.threshold));
        evaluation.choice = "as given";
    } else if (flags.max_false_rejects) {
        const std::size_t allowed = share_of(evaluation.good, *flags.max_false_rejects);
        chosen = curve.best_for_false_rejects(allowed, evaluation.scoring.of_findings()
                                                           ? evaluation.scoring.floor()
                                                           : -std::numeric_limits<double>::infinity());
        evaluation.choice = chosen.false_rejects > allowed
                                ? "the fewest false rejects that these results allow"
                                : "the fewest escapes for " + limit_text(*flags.max_false_rejects) + " false rejects";
    } else {
        suggest_threshold(evaluation, flags.max_escapes.value_or(0), unseen);
    }

    std::vector<OperatingPoint>& table = evaluation.table;
    if (has_run(evaluation, false) && has_run(evaluation, true)) table = curve.table();
    if (has_clear_parts)
        std::erase_if(table,
                      [&](const OperatingPoint& point) { return point.threshold <= evaluation.scoring.floor(); });
    const auto place = std::ranges::lower_bound(table, chosen.threshold, {}, &OperatingPoint::threshold);
    if (place == table.end() || place->threshold != chosen.threshold) table.insert(place, chosen);
    for (OperatingPoint& point : table) point.rejected_elsewhere = rejected_elsewhere(evaluation, point.threshold);
    chosen.rejected_elsewhere = rejected_elsewhere(evaluation, chosen.threshold);
}

}  // namespace sconce::cli
