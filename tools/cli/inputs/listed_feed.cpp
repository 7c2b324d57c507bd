#include "inputs/listed_feed.hpp"

#include "console/console.hpp"
#include "files/paths.hpp"
#include "inputs/image_files.hpp"
#include "inputs/path_list.hpp"
#include "inputs/search.hpp"

namespace sconce::cli {

InputList find_inputs(const InputFlags& flags) {
    InputList found;
    std::size_t excluded = 0;
    const auto is_excluded = [&](const std::string& path) {
        const bool is = flags.excludes && flags.excludes(path);
        excluded += is ? 1 : 0;
        return is;
    };
    const auto add_if_image = [&](const std::string& path) {
        if (is_excluded(path)) return;
        if (is_an_image(to_path(path))) return found.paths.push(path);
        ++found.passed_over;
    };
    const auto add_problem = [&](const std::string& folder, const std::string& problem) {
        found.paths.push(folder);
        found.problems[folder] = problem;
    };
    const auto walk = [&](const FileSearch& search) {
        found.root.add_folder(search.folder());
        search.walk(to_path(flags.out), {add_if_image, add_problem});
    };
    const auto add = [&](const std::string& path) {
        if (const std::optional<FileSearch> search = FileSearch::of_folder(path)) return walk(*search);
        if (is_excluded(path)) return;
        found.root.add_file(path);
        found.paths.push(path);
    };

    for (const std::string& argument : flags.inputs) {
        if (argument == "-") {
            read_path_list(argument, add);
        } else if (const std::optional<FileSearch> search = FileSearch::of_wildcard(argument)) {
            const std::size_t before = found.paths.size();
            walk(*search);
            if (found.paths.size() == before) tell("warning: no image matches " + argument);
        } else {
            add(argument);
        }
    }
    if (!flags.list.empty()) read_path_list(flags.list, add);
    if (found.paths.empty()) {
        const std::string& first = flags.inputs.empty() ? flags.list : flags.inputs[0];
        const std::string place = first == "-" ? "the list on stdin" : first;
        if (excluded > 0)
            throw std::runtime_error("no input is left in " + place +
                                     ": its files are references or labels, or are not in the split");
        throw std::runtime_error("there are no PNG, JPEG, BMP, TIFF, WebP, PNM, GIF or DICOM files in " + place);
    }
    return found;
}

ListedFeed::ListedFeed(InputList found, InputManifest& manifest)
    : root_(manifest.root()), problems_(std::move(found.problems)), passed_over_(found.passed_over) {
    while (!found.paths.empty()) {
        const std::string path = found.paths.pop();
        const std::optional<std::string> name = manifest.admit(path);
        if (!name) continue;
        if (name->find('~') != std::string::npos) other_names_[paths_.size()] = *name;
        paths_.push(path);
    }
}

std::optional<InputFile> ListedFeed::next() {
    if (paths_.empty()) return std::nullopt;
    InputFile input{paths_.pop()};
    const auto other = other_names_.extract(given_++);
    input.name = other ? other.mapped() : name_under(root_, input.path);
    if (const auto known = problems_.find(input.path); known != problems_.end()) input.problem = known->second;
    return input;
}

}  // namespace sconce::cli
