#include "eval/evaluation.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "console/wording.hpp"
#include "eval/judge_places.hpp"

namespace sconce::cli {
namespace {

void judge_classes(Evaluation& evaluation) {
    const RunResults& run = evaluation.run;
    std::vector<std::string>& labels = evaluation.labels;
    for (int id = 0; id < std::ssize(run.judged.labels); ++id) labels.push_back(run.judged.label(id));
    const bool labels_are_ids =
        !run.judged.labels.empty() && run.judged.labels.back() == std::to_string(labels.size() - 1);
    // A single sigmoid says yes or no.
    const bool single = labels.size() == 1 && run.judged.knows_classes;
    if (single) labels.emplace_back(evaluation.scoring.has_good_label() ? "defective" : "good");
    const auto is_good = [&](int id) { return evaluation.scoring.is_good(labels[id]) || labels[id] == "good"; };
    const bool two_sides = labels.size() == 2 && run.judged.knows_classes && is_good(0) != is_good(1);

    std::map<std::string, int> places;
    for (int id = 0; id < std::ssize(labels); ++id) places.emplace(labels[id], id);
    PairCounts counts;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const Row& row = run.rows[i];
        const ImageTruth& image = evaluation.truth.images[i];
        const auto known = places.find(image.folder);
        int wanted = image.id.value_or(known == places.end() ? static_cast<int>(labels.size()) : known->second);
        if (!image.id && two_sides) wanted = is_good(0) == image.defective ? 1 : 0;
        if (wanted == std::ssize(labels)) {
            // Without the model's list, a folder may be a class that was never among the best.
            const bool is_number = image.folder.find_first_not_of("0123456789") == std::string::npos;
            if (run.judged.knows_classes ? image.defective : labels_are_ids && !is_number) {
                throw std::runtime_error(row.name + " is in the folder \"" + image.folder +
                                         "\", but the model's labels are " + listed(labels) +
                                         ". Name each class's folder as its label");
            }
            places.emplace(labels.emplace_back(image.folder), wanted);
        }
        int found = row.classes.empty() ? no_answer : row.classes[0].id;
        if (single && found == 0 && row.classes[0].score <= 0.5) found = 1;
        if (found >= std::ssize(labels))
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

/// A threshold trades one kind of mistake for the other, so it takes parts of both kinds to choose one.
std::string why_no_threshold(const Evaluation& evaluation) {
    std::array<bool, 2> ran{};
    for (std::size_t i = 0; i < evaluation.images.size(); ++i)
        ran[evaluation.truth.images[i].defective ? 1 : 0] |= evaluation.run.rows[i].ran();
    if (ran[0] && ran[1]) return "";
    return std::string("No ") + (ran[0] ? "defective" : "good") +
           " part has a result, so no threshold is suggested. Add some, or judge one with --threshold T.";
}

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
    return {std::move(parts), scoring.is_area(), scoring.is_area() ? 0 : evaluation.run.judged.threshold};
}

/// `unseen` is how many defective parts have no finding. Rejecting those would mean rejecting every part.
void suggest_threshold(Evaluation& evaluation, double max_escapes, std::size_t unseen) {
    const ThresholdCurve& curve = *evaluation.curve;
    const bool of_findings = evaluation.scoring.of_findings();
    const auto allowed = static_cast<std::size_t>(max_escapes / 100 * static_cast<double>(evaluation.defective) + 1e-9);
    OperatingPoint& chosen = evaluation.chosen = curve.best_for(std::max(allowed, unseen));
    evaluation.choice = "the fewest false rejects for " +
                        (max_escapes == 0 ? "no" : "at most " + shortest(max_escapes) + '%') + " escapes";
    if (of_findings && chosen.threshold <= 0 && curve.points()[0].threshold == 0)
        chosen = curve.at(curve.points()[1].threshold);
    if (chosen.escapes > allowed) evaluation.choice = "the fewest escapes that these results allow";

    // A false alarm must not lift the threshold above the defect's own finding.
    const double lower = of_findings ? curve_of(evaluation, true).best_for(std::max(allowed, unseen)).threshold : 0;
    if (lower > 0 && lower < chosen.threshold &&
        rejected_elsewhere(evaluation, lower) < rejected_elsewhere(evaluation, chosen.threshold)) {
        chosen = curve.at(lower);
        evaluation.choice += ", going by the findings at the defects";
    }
    if (const std::size_t count = rejected_elsewhere(evaluation, chosen.threshold); count > 0)
        evaluation.choice += ", but with " + counted(count, "part") + " rejected only by chance";
}

void choose_threshold(Evaluation& evaluation, const EvalFlags& flags) {
    const ThresholdCurve& curve = evaluation.curve.emplace(curve_of(evaluation, false));
    const bool has_clear_parts = evaluation.scoring.of_findings() && curve.points()[0].threshold == 0;
    const std::size_t unseen = has_clear_parts ? curve.points()[1].escapes : 0;
    if (unseen > 0) {
        evaluation.notes.push_back("Nothing was found on " + counted(unseen, "defective part") +
                                   ", which no threshold here can catch. A lower threshold in the recipe may.");
    }
    OperatingPoint& chosen = evaluation.chosen;
    if (flags.threshold) {
        chosen = curve.at(*flags.threshold);
        evaluation.choice = "as given";
    } else {
        suggest_threshold(evaluation, flags.max_escapes, unseen);
    }

    std::vector<OperatingPoint>& table = evaluation.table;
    if (why_no_threshold(evaluation).empty()) table = curve.table();
    if (has_clear_parts) std::erase_if(table, [](const OperatingPoint& point) { return point.threshold <= 0; });
    const auto place = std::ranges::lower_bound(table, chosen.threshold, {}, &OperatingPoint::threshold);
    if (place == table.end() || place->threshold != chosen.threshold) table.insert(place, chosen);
    for (OperatingPoint& point : table) point.rejected_elsewhere = rejected_elsewhere(evaluation, point.threshold);
    chosen.rejected_elsewhere = rejected_elsewhere(evaluation, chosen.threshold);
}

/// Gives each image its outcome, and returns the counts. The two tests take the place of a row that ran.
template <class Rejects, class IsForDefect>
OperatingPoint sort_parts(Evaluation& evaluation, Rejects rejects, IsForDefect is_for_defect) {
    OperatingPoint point;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const bool defective = evaluation.truth.images[i].defective;
        Outcome& outcome = evaluation.images[i].outcome;
        if (!evaluation.run.rows[i].ran()) {
            point.false_rejects += defective ? 0 : 1;
            continue;
        }
        if (defective) {
            outcome =
                !rejects(i) ? Outcome::escape : (is_for_defect(i) ? Outcome::caught : Outcome::rejected_elsewhere);
        } else {
            outcome = rejects(i) ? Outcome::false_reject : Outcome::passed;
        }
        point.escapes += outcome == Outcome::escape ? 1 : 0;
        point.false_rejects += outcome == Outcome::false_reject ? 1 : 0;
        point.rejected_elsewhere += outcome == Outcome::rejected_elsewhere ? 1 : 0;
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
            images[i].outcome =
                !evaluation.classes ? Outcome::ran : (images[i].wrong_class ? Outcome::wrong_class : Outcome::correct);
    }
    if (has_verdicts(evaluation.run)) {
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
        if (images[i].outcome == Outcome::rejected_elsewhere) names.push_back(rows[i].name);
    }
    if (names.empty()) return;
    evaluation.notes.push_back(
        "Rejected only for something away from the labelled defect: " + counted(names.size(), "part") + " (" +
        listed(names) + "). Such a part may escape next time.");
}

}  // namespace

const char* name_of(Outcome outcome) {
    constexpr std::array names{
        "error", "escape", "rejected_elsewhere", "false_reject", "wrong_class", "caught", "passed", "correct", "ran"};
    return names[static_cast<std::size_t>(outcome)];
}

Evaluation::Evaluation(const RunResults& judged, Truth found, const EvalFlags& flags)
    : run(judged), scoring(run, flags.score), truth(std::move(found)), images(run.rows.size()), notes(run.gaps) {
    std::vector<std::string> errors;
    for (const Row& row : run.rows) {
        if (!row.ran()) errors.push_back(row.name);
    }
    failed = errors.size();
    if (failed == images.size()) throw std::runtime_error("no input ran. The first error is: " + run.rows[0].error);
    if (failed > 0)
        notes.push_back("Counted as rejected, and as finding nothing: " + counted(failed, "input") +
                        " that did not run (" + listed(errors) + ").");
    if (run.task == "raw")
        throw std::runtime_error("the task is raw, and tensors cannot be judged. Give a recipe that names a task");

    note_omissions(run, notes);
    read_truth(run, scoring, flags.truth, truth);
    for (std::size_t i = 0; i < images.size(); ++i) images[i].truth = truth.images[i].folder;
    if (truth.kind == Truth::Kind::masks) judge_masks(*this, flags);
    if (truth.kind == Truth::Kind::yolo) judge_boxes(*this);
    if (truth.kind == Truth::Kind::folders && run.task == "classify") judge_classes(*this);
    notes.insert(notes.end(), truth.notes.begin(), truth.notes.end());
    defective = std::ranges::count(truth.images, true, &ImageTruth::defective);
    good = images.size() - defective;

    if (run.task == "classify" && good == 0 && !scoring.has_good_label()) {
        notes.emplace_back("No class is that of good parts, so there is no threshold. Name one with --good.");
    } else if (!scoring.name().empty()) {
        const std::string obstacle = flags.threshold ? "" : why_no_threshold(*this);
        obstacle.empty() ? choose_threshold(*this, flags) : notes.push_back(obstacle);
        if (curve && run.task == "classify" && scoring.has_good_label()) note_unlisted_good_class(*this);
    }
    settle_outcomes(*this);
    if (!curve && flags.threshold)
        throw std::runtime_error(
            "--threshold needs a score that tells good parts from others, and these results have none");
    if (scoring.name().empty() && !by_rules && !by_findings && !classes && !pixels)
        throw std::runtime_error("these results have neither a score nor a verdict to judge. Give the model rules");
}

}  // namespace sconce::cli
