#include "results/results.hpp"

#include <functional>

#include "console/wording.hpp"
#include "files/paths.hpp"
#include "results/class_name.hpp"

namespace sconce::cli {

const RowItem* Row::at(ItemIndex place) const {
    const std::vector<RowItem>& items =
        place.list == ItemList::classes ? classes : (place.list == ItemList::boxes ? boxes : regions);
    return place.list != ItemList::none && place.index < items.size() ? &items[place.index] : nullptr;
}

std::string Row::mask_of(const std::string& stage) const {
    for (const auto& [owner, path] : stage_masks) {
        if (owner == stage) return path;
    }
    return stage == mask_stage ? mask : "";
}

bool JudgedModel::makes_boxes() const {
    return !task.empty() && !makes_masks() && task != "classify" && task != "raw" && task != "pipeline";
}

std::string JudgedModel::label(int id) const {
    return id >= 0 && id < std::ssize(labels) && !labels[id].empty() ? labels[id] : std::to_string(id);
}

std::optional<int> JudgedModel::id_named(const std::string& wanted) const {
    const auto only = [&](const std::string& key, const auto& spelling) {
        const auto place = std::ranges::find(labels, key, spelling) - labels.begin();
        return std::ranges::count(labels, key, spelling) == 1 ? std::optional(static_cast<int>(place)) : std::nullopt;
    };
    const std::optional<int> exact = only(wanted, std::identity());
    return exact ? exact : only(folded(wanted), folded);
}

const JudgedModel& RunResults::stage_named(const std::string& name) const {
    const auto found = std::ranges::find(stages, name, &JudgedModel::name);
    return found == stages.end() ? judged : *found;
}

std::size_t RunResults::stage_index(const std::string& name) const {
    const auto found = std::ranges::find(stages, name, &JudgedModel::name);
    return found == stages.end() ? 0 : static_cast<std::size_t>(found - stages.begin());
}

void note_omissions(const RunResults& run, std::vector<std::string>& notes) {
    const auto is_cut = [](const Row& row) { return !row.omitted.empty(); };
    const auto first = std::ranges::find_if(run.rows, is_cut);
    if (first == run.rows.end()) return;
    notes.push_back("Findings were left out of " + counted(std::ranges::count_if(run.rows, is_cut), "row") + ". In " +
                    first->name + ": " + first->omitted);
}

fs::path RunResults::output(const std::string& name) const {
    return folder / to_path(file.filename() == "results.jsonl" ? name : path_text(file.stem()) + '.' + name);
}

std::string RunResults::input_root(const std::string& moved_to) const {
    const Row& row = rows.at(0);
    fs::path root = locate(row, moved_to);
    root = fs::absolute(root.empty() ? working_directory / to_path(row.file) : root).lexically_normal();
    for ([[maybe_unused]] const fs::path& part : to_path(row.source)) root = root.parent_path();
    return path_text(root / "");
}

fs::path RunResults::locate(const Row& row, const std::string& moved_to) const {
    const fs::path given = to_path(row.file);
    // The last is for a project that was moved whole, with the results beside the images.
    const std::vector<fs::path> places = moved_to.empty()
                                             ? std::vector{working_directory / given, given, folder / ".." / given}
                                             : std::vector{to_path(moved_to) / to_path(row.source)};
    std::error_code ignored;
    for (const fs::path& place : places) {
        if (fs::is_regular_file(place, ignored)) return place;
    }
    return {};
}

}  // namespace sconce::cli
