#include "results.hpp"

#include "console_text.hpp"
#include "words.hpp"

namespace sconce::cli::review {

std::string Run::label(int id) const {
    return id < std::ssize(labels) && !labels[id].empty() ? labels[id] : std::to_string(id);
}

int Run::background() const {
    const auto found = std::ranges::find(labels, "background", lower_case);
    return found == labels.end() ? 0 : static_cast<int>(found - labels.begin());
}

fs::path Run::output(const std::string& name) const {
    return folder / to_path(file.filename() == "results.jsonl" ? name : to_utf8(file.stem()) + '.' + name);
}

fs::path Run::locate(const Row& row, const std::string& moved_to) const {
    const fs::path given = to_path(row.file);
    // The last is for a project that was moved whole, with the results beside the images.
    const std::vector<fs::path> places = moved_to.empty()
                                             ? std::vector{working_directory / given, given, folder / ".." / given}
                                             : std::vector{to_path(moved_to) / to_path(row.name)};
    std::error_code ignored;
    for (const fs::path& place : places) {
        if (fs::is_regular_file(place, ignored)) return place;
    }
    return {};
}

}  // namespace sconce::cli::review
