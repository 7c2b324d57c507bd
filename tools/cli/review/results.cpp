#include "results.hpp"

#include <functional>

#include "../console_text.hpp"
#include "words.hpp"

namespace sconce::cli::review {

const Item* Row::at(Place place) const {
    const std::vector<Item>& items =
        place.list == List::classes ? classes : (place.list == List::boxes ? boxes : regions);
    return place.list != List::none && place.index < items.size() ? &items[place.index] : nullptr;
}

std::string Row::mask_of(const std::string& stage) const {
    for (const auto& [owner, path] : stage_masks) {
        if (owner == stage) return path;
    }
    return stage == mask_stage ? mask : "";
}

std::string Stage::label(int id) const {
    return id >= 0 && id < std::ssize(labels) && !labels[id].empty() ? labels[id] : std::to_string(id);
}

std::optional<int> Stage::id_named(const std::string& wanted) const {
    const auto only = [&](const std::string& key, const auto& spelling) {
        const auto place = std::ranges::find(labels, key, spelling) - labels.begin();
        return std::ranges::count(labels, key, spelling) == 1 ? std::optional(static_cast<int>(place)) : std::nullopt;
    };
    const std::optional<int> exact = only(wanted, std::identity());
    return exact ? exact : only(folded(wanted), folded);
}

const Stage& Run::stage_named(const std::string& name) const {
    const auto found = std::ranges::find(stages, name, &Stage::name);
    return found == stages.end() ? judged : *found;
}

bool has_verdicts(const Run& run) {
    return std::ranges::any_of(run.rows, [](const Row& row) { return !row.verdict.empty(); });
}

void note_omissions(const Run& run, std::vector<std::string>& notes) {
    const auto is_cut = [](const Row& row) { return !row.omitted.empty(); };
    const auto first = std::ranges::find_if(run.rows, is_cut);
    if (first == run.rows.end()) return;
    notes.push_back("Findings were left out of " + counted(std::ranges::count_if(run.rows, is_cut), "row") + ". In " +
                    first->name + ": " + first->omitted);
}

fs::path Run::output(const std::string& name) const {
    return folder / to_path(file.filename() == "results.jsonl" ? name : to_utf8(file.stem()) + '.' + name);
}

fs::path Run::locate(const Row& row, const std::string& moved_to) const {
    const fs::path given = to_path(row.file);
    // The last is for a project that was moved whole, with the results beside the images.
    const std::vector<fs::path> places = moved_to.empty()
                                             ? std::vector{working_directory / given, given, folder / ".." / given}
                                             : std::vector{to_path(moved_to) / to_path(row.input)};
    std::error_code ignored;
    for (const fs::path& place : places) {
        if (fs::is_regular_file(place, ignored)) return place;
    }
    return {};
}

}  // namespace sconce::cli::review
