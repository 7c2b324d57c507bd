// Finding the files under a folder, or those that a wildcard matches.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace sconce::cli {

class FileSearch {
public:
    struct Visitor {
        std::function<void(const std::string& path)> file;
        std::function<void(const std::string& folder, const std::string& problem)> unlistable;
    };

    /// Empty if it is not a folder.
    static std::optional<FileSearch> of_folder(const std::string& argument);

    /// Empty if it has no * or ?, or is the name of a file as it stands.
    static std::optional<FileSearch> of_wildcard(const std::string& argument);

    /// Where it starts: empty for the working folder, and otherwise ending in a separator.
    const std::string& folder() const { return folder_; }

    /// Visits files in the order of their names' bytes, folder by folder. It enters neither `out` nor the outputs of
    /// other runs.
    void walk(const std::filesystem::path& out, const Visitor& visitor) const;

private:
    /// How many parts of the pattern a path may have used up. With ** there are several answers.
    using Places = std::set<std::size_t>;

    FileSearch(std::string folder, std::vector<std::string> pattern);

    Places past_empty_matches(Places places) const;
    Places after(const Places& places, const std::string& name) const;
    void enter(const std::string& folder, const Places& places, std::vector<std::filesystem::path>& entered,
               const std::filesystem::path& out, const Visitor& visitor) const;

    std::string folder_;
    std::vector<std::string> pattern_;  ///< Ends in **, since a folder that matches is taken whole.
};

}  // namespace sconce::cli
