#include "inputs/search.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "files/layout.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"

namespace sconce::cli {
namespace {

#ifdef _WIN32
constexpr bool on_windows = true;
#else
constexpr bool on_windows = false;
#endif

std::string with_slashes(std::string path) {
    if (on_windows) std::replace(path.begin(), path.end(), '\\', '/');
    return path;
}

bool matches(std::string_view pattern, std::string_view name) {
    const auto next_letter = [&](std::size_t at) {
        for (++at; at < name.size() && (name[at] & 0xC0) == 0x80;) ++at;
        return at;
    };
    std::size_t used = 0;
    std::optional<std::pair<std::size_t, std::size_t>> star;  // the place after the last *, and how far it reaches
    for (std::size_t at = 0; at < name.size();) {
        const char wanted = used < pattern.size() ? pattern[used] : '\0';
        if (wanted == '*') {
            star = {++used, at};
        } else if (wanted == '?' || wanted == name[at]) {
            at = wanted == '?' ? next_letter(at) : at + 1;
            ++used;
        } else if (star) {
            used = star->first;
            at = star->second = next_letter(star->second);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', used) == std::string_view::npos;
}

struct FolderEntry {
    std::string name;
    bool is_folder;
};

std::vector<FolderEntry> list_sorted(const fs::path& folder, std::error_code& error) {
    std::vector<FolderEntry> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code ignored;
        entries.push_back({path_text(entry->path().filename()), entry->is_directory(ignored)});
    }
    std::sort(entries.begin(), entries.end(),
              [](const FolderEntry& a, const FolderEntry& b) { return a.name < b.name; });
    return entries;
}

}  // namespace

FileSearch::FileSearch(std::string folder, std::vector<std::string> pattern)
    : folder_(std::move(folder)), pattern_(std::move(pattern)) {
    pattern_.emplace_back("**");
}

std::optional<FileSearch> FileSearch::of_folder(const std::string& argument) {
    if (std::error_code ignored; !fs::is_directory(to_path(argument), ignored)) return std::nullopt;
    const std::string folder = with_slashes(argument);
    return FileSearch(folder.ends_with('/') ? folder : folder + '/', {});
}

std::optional<FileSearch> FileSearch::of_wildcard(const std::string& argument) {
    const std::string text = with_slashes(argument);
    const std::size_t wild = text.find_first_of("*?", text.starts_with("//?/") ? 4 : 0);
    if (std::error_code ignored; wild == std::string::npos || fs::exists(to_path(argument), ignored))
        return std::nullopt;
    const std::size_t fixed_part = text.rfind('/', wild) + 1;
    std::vector<std::string> pattern;
    for (const fs::path& part : to_path(text.substr(fixed_part))) {
        if (!part.empty() && part != ".") pattern.push_back(on_windows ? lower_case(path_text(part)) : path_text(part));
    }
    return FileSearch(text.substr(0, fixed_part), std::move(pattern));
}

FileSearch::Places FileSearch::past_empty_matches(Places places) const {
    for (const std::size_t place : places) {
        if (place < pattern_.size() && pattern_[place] == "**") places.insert(place + 1);
    }
    return places;
}

FileSearch::Places FileSearch::after(const Places& places, const std::string& name) const {
    Places next;
    for (const std::size_t place : places) {
        if (place == pattern_.size()) continue;
        if (pattern_[place] == "**") {
            next.insert(place);
        } else if (matches(pattern_[place], on_windows ? lower_case(name) : name)) {
            next.insert(place + 1);
        }
    }
    return past_empty_matches(std::move(next));
}

void FileSearch::walk(const fs::path& out, const Visitor& visitor) const {
    std::vector<fs::path> entered;
    enter(folder_, past_empty_matches({0}), entered, out, visitor);
}

void FileSearch::enter(const std::string& folder, const Places& places, std::vector<fs::path>& entered,
                       const fs::path& out, const Visitor& visitor) const {
    const fs::path path = to_path(folder.empty() ? "." : folder);
    std::error_code error;
    const auto is_same = [&](const fs::path& other) { return is_same_folder(path, other); };
    if (std::any_of(entered.begin(), entered.end(), is_same)) return;  // a link has led back up
    const bool is_out = is_same(out);
    if (is_out && !entered.empty()) return;
    const bool holds_results =
        is_out || (fs::exists(path / layout::rows, error) && fs::exists(path / layout::record, error));

    const std::vector<FolderEntry> entries = list_sorted(path, error);
    if (error) {
        const std::string shown = folder.size() > 1 ? folder.substr(0, folder.size() - 1) : path_text(path);
        return visitor.unlistable(shown, "cannot list " + shown + ": " + error.message());
    }
    entered.push_back(path);
    for (const FolderEntry& entry : entries) {
        if (holds_results && layout::is_written_by_sconce(entry.name)) continue;
        const Places next = after(places, entry.name);
        if (entry.is_folder) {
            if (!next.empty()) enter(folder + entry.name + '/', next, entered, out, visitor);
        } else if (next.contains(pattern_.size())) {
            visitor.file(folder + entry.name);
        }
    }
    entered.pop_back();
}

}  // namespace sconce::cli
