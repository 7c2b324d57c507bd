#include "evaluation.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "masks.hpp"
#include "parallel.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

std::string labels_of(const Run& run, const std::set<int>& ids) {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const int id : ids) names.push_back(run.label(id));
    return ids.empty() ? "good" : listed(names);
}

/// One image's pixels. Those of an input that did not run are all missed.
Counts compare_masks(const Run& run, const Truth& truth, std::size_t index, bool judges_pixels) {
    const Row& row = run.rows[index];
    const bool has_truth = !truth.images[index].file.empty();
    const bool has_answer = judges_pixels && row.ran();
    const Mask wanted = has_truth ? read_true_mask(run, truth, index) : Mask();
    const Mask found = has_answer ? read_result_mask(run, row, row.mask) : Mask();
    Counts counts;
    for (const auto& [ids, count] : count_pairs(has_truth ? wanted : found, has_answer ? found : wanted)) {
        if (has_truth && ids.first == ignored_pixel) continue;
        counts[{has_truth ? ids.first : run.background(), has_answer ? ids.second : no_answer}] += count;
    }
    return counts;
}

void judge_masks(Evaluation& evaluation) {
    const Run& run = evaluation.run;
    const bool makes_masks = run.task == "segment" || run.task == "anomaly";
    const bool judges_pixels =
        makes_masks && std::ranges::all_of(run.rows, [](const Row& row) { return !row.ran() || !row.mask.empty(); });
    if (makes_masks && !judges_pixels) evaluation.notes.emplace_back("The results have no masks, so there is no IoU.");
    std::vector<Counts> each(run.rows.size());
    for_each_index(each.size(),
                   [&](std::size_t i) { each[i] = compare_masks(run, evaluation.truth, i, judges_pixels); });

    const int background = run.task == "segment" ? run.background() : 0;
    Counts all;
    for (std::size_t i = 0; i < each.size(); ++i) {
        std::set<int> defects;
        double both = 0;
        double either = 0;
        for (const auto& [ids, count] : each[i]) {
            all[ids] += count;
            if (ids.first != background && (run.task != "segment" || !evaluation.scoring.is_good(run.label(ids.first))))
                defects.insert(ids.first);
            if (ids.first != background || ids.second != background) either += static_cast<double>(count);
            if (ids.first != background && ids.first == ids.second) both += static_cast<double>(count);
        }
        evaluation.truth.images[i].defective = !defects.empty();
        evaluation.images[i].truth = makes_masks || defects.empty() ? labels_of(run, defects) : "defective";
        if (judges_pixels && run.rows[i].ran() && either > 0) evaluation.images[i].iou = both / either;
    }
    if (judges_pixels) evaluation.pixels.emplace(all);
}

void judge_boxes(Evaluation& evaluation) {
    const Run& run = evaluation.run;
    double lowest = 1;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        std::set<int> ids;
        for (const TrueBox& box : evaluation.truth.images[i].boxes) ids.insert(box.id);
        evaluation.images[i].truth = labels_of(run, ids);
        for (const Item& box : run.rows[i].boxes) lowest = std::min(lowest, box.score);
    }
    if (run.task != "detect") return;
    evaluation.boxes.emplace(run, evaluation.truth);
    if (lowest > 0.1) {
        evaluation.notes.emplace_back(
            "No box scores under 0.1, so the recipe's threshold may cut these figures short. "
            "Published mAP comes from a threshold of about 0.001.");
    }
}

void judge_classes(Evaluation& evaluation) {
    const Run& run = evaluation.run;
    std::vector<std::string>& labels = evaluation.labels;
    for (int id = 0; id < std::ssize(run.labels); ++id) labels.push_back(run.label(id));
    const bool labels_are_ids = !run.labels.empty() && run.labels.back() == std::to_string(labels.size() - 1);
    // A single sigmoid says yes or no.
    const bool single = labels.size() == 1 && run.knows_classes;
    if (single) labels.emplace_back(evaluation.scoring.has_good_label() ? "defective" : "good");
    const auto is_good = [&](int id) { return evaluation.scoring.is_good(labels[id]) || labels[id] == "good"; };
    const bool two_sides = labels.size() == 2 && run.knows_classes && is_good(0) != is_good(1);

    Counts counts;
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const Row& row = run.rows[i];
        const ImageTruth& image = evaluation.truth.images[i];
        int wanted = image.id.value_or(static_cast<int>(std::ranges::find(labels, image.folder) - labels.begin()));
        if (!image.id && two_sides) wanted = is_good(0) == image.defective ? 1 : 0;
        if (wanted == std::ssize(labels)) {
            // Without the model's list, a folder may be a class that was never among the best.
            const bool is_number = image.folder.find_first_not_of("0123456789") == std::string::npos;
            if (run.knows_classes ? image.defective : labels_are_ids && !is_number) {
                throw std::runtime_error(row.name + " is in the folder \"" + image.folder +
                                         "\", but the model's labels are " + listed(labels) +
                                         ". Name each class's folder as its label");
            }
            labels.push_back(image.folder);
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

void choose_threshold(Evaluation& evaluation, const EvalFlags& flags) {
    std::vector<Part> parts;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const Row& row = evaluation.run.rows[i];
        parts.push_back({row.ran() ? evaluation.scoring(row) : std::numeric_limits<double>::infinity(),
                         evaluation.truth.images[i].defective});
    }
    const Curve& curve = evaluation.curve.emplace(std::move(parts), evaluation.scoring.is_area());
    const auto allowed =
        static_cast<std::size_t>(flags.max_escapes / 100 * static_cast<double>(evaluation.defective) + 1e-9);
    Point& chosen = evaluation.chosen = flags.threshold ? curve.at(*flags.threshold) : curve.best_for(allowed);
    evaluation.choice = flags.threshold
                            ? "as given"
                            : "the fewest false rejects for " +
                                  (flags.max_escapes == 0 ? "no" : "at most " + shortest(flags.max_escapes) + '%') +
                                  " escapes";

    // Rejecting the parts on which nothing was found means rejecting every part.
    evaluation.table = curve.table();
    if (evaluation.scoring.of_findings() && curve.points()[0].threshold == 0) {
        const std::size_t unseen = curve.points()[1].escapes;
        if (unseen > 0) {
            evaluation.notes.push_back("Nothing was found on " + counted(unseen, "defective part") +
                                       ", which no threshold here can catch. A lower threshold in the recipe may.");
        }
        std::erase_if(evaluation.table, [](const Point& point) { return point.threshold <= 0; });
        if (!flags.threshold && chosen.threshold <= 0) {
            chosen = curve.best_for(unseen);
            if (chosen.threshold <= 0) chosen = curve.at(curve.points()[1].threshold);
            evaluation.choice = "the fewest escapes that these results allow";
        }
    }
    const auto place = std::ranges::lower_bound(evaluation.table, chosen.threshold, {}, &Point::threshold);
    if (place == evaluation.table.end() || place->threshold != chosen.threshold) evaluation.table.insert(place, chosen);
}

void settle_outcomes(Evaluation& evaluation) {
    const Run& run = evaluation.run;
    if (std::ranges::any_of(run.rows, [](const Row& row) { return !row.verdict.empty(); }))
        evaluation.by_rules.emplace();
    for (std::size_t i = 0; i < run.rows.size(); ++i) {
        const Row& row = run.rows[i];
        const bool defective = evaluation.truth.images[i].defective;
        bool passes = row.verdict == "pass";
        if (evaluation.by_rules) {
            evaluation.by_rules->escapes += passes && defective ? 1 : 0;
            evaluation.by_rules->false_rejects += !passes && !defective ? 1 : 0;
        }
        if (!row.ran()) continue;
        if (evaluation.curve) passes = evaluation.scoring(row) < evaluation.chosen.threshold;
        ImageJudgement& image = evaluation.images[i];
        if (!evaluation.curve && !evaluation.by_rules) {
            image.outcome = image.wrong_class ? Outcome::wrong_class : Outcome::correct;
        } else if (defective) {
            image.outcome = passes ? Outcome::escape : Outcome::caught;
        } else {
            image.outcome = passes ? Outcome::passed : Outcome::false_reject;
        }
    }
}

}  // namespace

const char* name_of(Outcome outcome) {
    constexpr std::array names{"error", "escape", "false_reject", "wrong_class", "caught", "passed", "correct"};
    return names[static_cast<std::size_t>(outcome)];
}

Evaluation::Evaluation(const Run& judged, const EvalFlags& flags)
    : run(judged), scoring(run, flags.score), images(run.rows.size()), notes(run.gaps) {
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

    truth = find_truth(run, scoring, flags);
    notes.insert(notes.end(), truth.notes.begin(), truth.notes.end());
    for (std::size_t i = 0; i < images.size(); ++i) images[i].truth = truth.images[i].folder;
    if (truth.kind == Truth::Kind::masks) judge_masks(*this);
    if (truth.kind == Truth::Kind::yolo) judge_boxes(*this);
    if (truth.kind == Truth::Kind::folders && run.task == "classify") judge_classes(*this);
    defective = std::ranges::count(truth.images, true, &ImageTruth::defective);
    good = images.size() - defective;

    if (run.task == "classify" && good == 0 && !scoring.has_good_label()) {
        notes.emplace_back("No class is that of good parts, so there is no threshold. Name one with --good.");
    } else if (!scoring.name().empty()) {
        choose_threshold(*this, flags);
    }
    settle_outcomes(*this);
    if (!curve && flags.threshold)
        throw std::runtime_error(
            "--threshold needs a score that tells good parts from others, and these results have none");
    if (!curve && !by_rules && !classes && !pixels)
        throw std::runtime_error("these results have neither a score nor a verdict to judge. Give the model rules");
}

}  // namespace sconce::cli::review
