#pragma once

#include <functional>

#include "files/paths.hpp"
#include "inputs/name_pairing.hpp"

namespace sconce::cli {

/// Files that belong to images and are no inputs themselves: masks, valid areas or references.
class CompanionFiles {
public:
    /// `path` is a folder, or one file. `inputs` are the files and folders of images. Where the two lie together, only
    /// the pattern or the usual `endings` tell a companion from an image.
    CompanionFiles(const std::string& path, std::optional<NamePattern> pattern, std::vector<std::string> endings,
                   const std::vector<std::string>& inputs);

    bool contains(const std::string& file) const;

    /// Of the files in the folder that are `wanted`, by their paths from it.
    NameIndex index(const std::function<bool(const fs::path&)>& wanted) const;

private:
    std::string path_, full_;
    std::optional<NamePattern> pattern_;
    std::vector<std::string> endings_;
    std::vector<std::string> inputs_inside_;
};

/// Those under a folder that are `wanted`, by their paths from it, in order.
std::vector<std::string> files_under(const std::string& folder, const std::function<bool(const fs::path&)>& wanted);

}  // namespace sconce::cli
