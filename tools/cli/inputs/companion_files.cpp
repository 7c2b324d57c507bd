#include "inputs/companion_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "files/paths.hpp"
#include "inputs/input_manifest.hpp"
#include "inputs/search.hpp"

namespace sconce::cli {
namespace {

/// With a slash at its end, so that a folder's is the start of its files'.
std::string comparable_path(const std::string& path) {
    std::error_code error;
    const fs::path real = fs::weakly_canonical(fs::absolute(to_path(path.empty() ? "." : path)), error);
    const std::string full = full_path(error ? path : path_text(real));
    return full.ends_with('/') ? full : full + '/';
}

}  // namespace

CompanionFiles::CompanionFiles(const std::string& path, std::optional<NamePattern> pattern,
                               std::vector<std::string> endings, const std::vector<std::string>& inputs)
    : path_(path), full_(comparable_path(path)), pattern_(std::move(pattern)), endings_(std::move(endings)) {
    if (std::error_code ignored; !fs::is_directory(to_path(path), ignored)) return;
    for (const std::string& input : inputs) {
        const std::optional<FileSearch> search = FileSearch::of_wildcard(input);
        const bool is_whole = search || FileSearch::of_folder(input);
        const std::string folder =
            comparable_path(search ? search->folder() : (is_whole ? input : path_text(to_path(input).parent_path())));
        if (folder.starts_with(full_) && std::ranges::count(inputs_inside_, folder) == 0)
            inputs_inside_.push_back(folder);
    }
    // A shell's wildcard over a tree names the files of this folder among others.
    const auto is_elsewhere = [&](const std::string& input) { return !comparable_path(input).starts_with(full_); };
    if (std::ranges::any_of(inputs, is_elsewhere)) inputs_inside_.clear();
}

bool CompanionFiles::contains(const std::string& file) const {
    // A link in the folder is one of its files, wherever it leads.
    const std::string place = comparable_path(path_text(to_path(file).parent_path()));
    if (!place.starts_with(full_)) return comparable_path(file) == full_;
    if (std::ranges::none_of(inputs_inside_, [&](const std::string& folder) { return place.starts_with(folder); }))
        return true;
    const std::string stem = lower_case(stem_of(file));
    if (pattern_) return stem.starts_with(pattern_->start) && stem.ends_with(pattern_->end);
    return std::ranges::any_of(endings_, [&](const std::string& ending) { return stem.ends_with(ending); });
}

NameIndex CompanionFiles::index(const std::function<bool(const fs::path&)>& wanted) const {
    const auto is_one = [&](const fs::path& file) {
        return wanted(file) && (inputs_inside_.empty() || contains(path_text(file)));
    };
    return {files_under(path_, is_one), pattern_, endings_};
}

std::vector<std::string> files_under(const std::string& folder, const std::function<bool(const fs::path&)>& wanted) {
    std::vector<std::string> files;
    const std::optional<FileSearch> search = FileSearch::of_folder(folder);
    if (!search) return files;
    const auto add = [&](const std::string& path) {
        if (!stem_of(path).starts_with("._") && wanted(to_path(path)))
            files.push_back(path.substr(search->folder().size()));
    };
    search->walk({}, {add, [](const std::string& /*folder*/, const std::string& problem) {
                          throw std::runtime_error(problem);
                      }});
    return files;
}

}  // namespace sconce::cli
