// The checks of files: the installed ones, the model, and the log folder.
#pragma once

#include <filesystem>
#include <vector>

#include "doctor/finding.hpp"

namespace sconce::doctor {

class Installation {
public:
    /// Reads every file that the manifests list. `engine_folder` may be empty.
    explicit Installation(const std::filesystem::path& engine_folder);

    Finding access() const;
    Finding hashes() const;

    /// Empty for a file that is not listed.
    std::string listed_hash(const std::filesystem::path& file) const;

private:
    struct ListedFile {
        std::filesystem::path path;
        std::string listed, found, unreadable;
    };

    void read_manifests(const std::filesystem::path& engine_folder);
    void read_entries();

    std::vector<ListedFile> entries_;
    bool has_manifests_ = false;
    std::string manifest_problem_;
};

class HashedModel {
public:
    /// `path` may be empty.
    explicit HashedModel(std::string path);

    bool is_readable() const { return !hash_.empty(); }
    const std::string& digits() const { return hash_; }
    Finding access() const;

    /// `pinned` is the hash in its recipe, or empty.
    Finding hash(const Installation& installation, const std::string& pinned) const;

private:
    std::string path_, hash_, unreadable_;
};

/// `folder` may be empty. Unless the user has `named` it, it need not be there.
Finding log_folder(const std::filesystem::path& folder, bool named);

}  // namespace sconce::doctor
