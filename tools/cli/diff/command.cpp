
#include "flags/command.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/parallel.hpp"
#include "console/wording.hpp"
#include "diff/comparison.hpp"

namespace sconce::cli {
namespace {

struct RunComparison {
    std::size_t images = 0;
    std::vector<Comparison> differing;
    std::map<Change, std::size_t> images_by_change;
    std::optional<double> score_change, iou, tensor_change;
    std::vector<std::string> notes;
};

RunComparison compare_runs(const RunResults& first, const RunResults& second, const DiffFlags& flags) {
    // Of a file that has several rows, the last goes with the last.
    std::map<std::pair<std::string_view, std::size_t>, std::pair<const Row*, const Row*>> by_name;
    for (const Row& row : first.rows) by_name[{row.input, row.later_rows}].first = &row;
    for (const Row& row : second.rows) by_name[{row.input, row.later_rows}].second = &row;
    if (by_name.size() == first.rows.size() + second.rows.size()) {
        throw std::runtime_error("the runs have no image in common: one has " + first.rows[0].name +
                                 ", and the other " + second.rows[0].name + ". Run both on the same folder");
    }
    const std::vector<decltype(by_name)::value_type> pairs(by_name.begin(), by_name.end());
    std::vector<Comparison> all(pairs.size());
    for_each_index(all.size(), [&](std::size_t i) {
        all[i] = compare(first, pairs[i].second.first, second, pairs[i].second.second, flags);
    });

    RunComparison findings{.images = all.size(), .notes = first.gaps};
    findings.notes.insert(findings.notes.end(), second.gaps.begin(), second.gaps.end());
    const auto has_masks = [](const RunResults& run) {
        return std::ranges::any_of(run.rows, [](const Row& row) { return !row.mask.empty(); });
    };
    const bool both_list = first.lists_findings && second.lists_findings;
    if ((first.task == "segment" || first.task.empty()) && !both_list && !(has_masks(first) && has_masks(second)))
        findings.notes.emplace_back("The runs have neither masks nor regions to compare. Make both with --out DIR.");
    for (Comparison& image : all) {
        findings.score_change = std::max(findings.score_change, image.score_change);
        findings.tensor_change = std::max(findings.tensor_change, image.tensor_change);
        if (image.iou) findings.iou = std::min(findings.iou.value_or(1), *image.iou);
        if (image.differences.empty()) continue;
        ++findings.images_by_change[image.differences[0].change];
        findings.differing.push_back(std::move(image));
    }
    std::ranges::stable_sort(findings.differing, {},
                             [](const Comparison& image) { return image.differences[0].change; });
    return findings;
}

Json to_json(const RunComparison& findings, const DiffFlags& flags) {
    const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
    Json json{{"format", 1},
              {"tolerance", flags.tolerance},
              {"iou", flags.iou},
              {"compared", findings.images},
              {"differing", findings.differing.size()},
              {"largest_score_change", or_null(findings.score_change)},
              {"largest_tensor_change", or_null(findings.tensor_change)},
              {"least_iou", or_null(findings.iou)},
              {"notes", findings.notes},
              {"images", Json::array()}};
    for (const Comparison& image : findings.differing) {
        Json& entry = json["images"].emplace_back(Json{{"name", image.name}});
        for (const Difference& difference : image.differences)
            entry["differences"].push_back({{"kind", name_of(difference.change)}, {"text", difference.text}});
    }
    return json;
}

std::string to_plain_text(const RunComparison& findings) {
    std::string text;
    for (const Comparison& image : findings.differing) {
        std::vector<std::string> texts;
        texts.reserve(image.differences.size());
        for (const Difference& difference : image.differences) texts.push_back(difference.text);
        text += printable(image.name + ": " + listed(texts)) + '\n';
    }
    text += findings.differing.empty() ? "The runs agree on "
                                       : "\nThe runs disagree on " + std::to_string(findings.differing.size()) + " of ";
    text += counted(findings.images, "image") + '\n';
    std::vector<std::vector<std::string>> lines;
    lines.reserve(findings.images_by_change.size());
    for (const auto& [change, count] : findings.images_by_change)
        lines.push_back({name_of(change), std::to_string(count)});
    if (findings.score_change) lines.push_back({"largest change of a score", fixed(*findings.score_change, 6)});
    if (findings.tensor_change)
        lines.push_back({"largest change in a tensor, as a share", fixed(*findings.tensor_change, 6)});
    if (findings.iou) lines.push_back({"least IoU", fixed(*findings.iou, 6)});
    text += table(lines);
    for (const std::string& note : findings.notes) text += printable(note) + '\n';
    return text;
}

Exit diff(const DiffFlags& flags) {
    // No difference is ever above NaN.
    if (std::isnan(flags.tolerance + flags.iou + flags.distance))
        throw std::runtime_error("--tolerance, --iou and --distance must be numbers");
    const RunResults first = read_results(flags.first);
    const RunResults second = read_results(flags.second);
    if (first.task != second.task && !first.task.empty() && !second.task.empty()) {
        throw std::runtime_error("the task of " + flags.first + " is " + first.task + ", and that of " + flags.second +
                                 " is " + second.task + ". Judge each against the truth with sconce eval");
    }
    const RunComparison findings = compare_runs(first, second, flags);
    print(flags.json ? to_text(to_json(findings, flags)) + '\n' : to_plain_text(findings));
    return findings.differing.empty() && findings.notes.empty() ? all_ran : some_failed;
}

}  // namespace

Action declare_diff(CLI::App& command) {
    command.description("List the images on which two runs disagree");
    const auto flags = std::make_shared<DiffFlags>();
    command.add_option("FIRST", flags->first, "A folder from run --out, or a .jsonl file")->required();
    command.add_option("SECOND", flags->second, "Another")->required();
    command.add_option("--tolerance", flags->tolerance, "How far a score may move")
        ->check(CLI::Range(0.0, 1e30))
        ->type_name("NUMBER")
        ->capture_default_str();
    command.add_option("--iou", flags->iou, "The least overlap of two boxes or masks that agree")
        ->check(CLI::Range(0.0, 1.0))
        ->capture_default_str();
    command.add_option("--distance", flags->distance, "How many pixels a key point may move")
        ->check(CLI::Range(0.0, 1e30))
        ->type_name("NUMBER")
        ->capture_default_str();
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return diff(*flags); };
}

}  // namespace sconce::cli
