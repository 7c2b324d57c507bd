#include "labels/split.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/text.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "inputs/name_pairing.hpp"
#include "inputs/path_list.hpp"

namespace sconce::cli {
namespace {

std::string parent_name(const fs::path& path) {
    return lower_case(path_text(path.lexically_normal().parent_path().filename()));
}

}  // namespace

SplitList::SplitList(const std::string& file) : file_(file) {
    read_path_list(file, [&](std::string line) {
        std::ranges::replace(line, '\\', '/');
        lines_.emplace(lower_case(line.substr(line.rfind('/') + 1)), SplitLine{line, parent_name(to_path(line))});
    });
    if (lines_.empty()) throw std::runtime_error("--split is " + file + ", which names no image");
}

bool SplitList::contains(const std::string& path) {
    const std::string folder = parent_name(fs::absolute(to_path(path)));
    bool is_listed = false;
    for (const std::string& name : {path.substr(path.rfind('/') + 1), stem_of(path)}) {
        for (auto [line, end] = lines_.equal_range(lower_case(name)); line != end; ++line) {
            if (line->second.folder.empty() || line->second.folder == folder) is_listed = line->second.was_found = true;
        }
    }
    return is_listed;
}

void SplitList::check_all_found() const {
    std::vector<std::string> missing;
    for (const auto& entry : lines_) {
        if (!entry.second.was_found) missing.push_back(entry.second.text);
    }
    if (!missing.empty())
        throw std::runtime_error(cat("the inputs lack ", counted(missing.size(), "image"), " of ", file_, ": ",
                                     listed(missing), ". Give the folder that holds them all"));
}

}  // namespace sconce::cli
