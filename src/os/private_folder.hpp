#pragma once

#include <cstdint>
#include <filesystem>

namespace sconce::os {

/// A new folder among the temporary files, for this user alone. It is removed with all that it holds. One that a
/// killed process left is removed when any process of that user makes the next.
class PrivateFolder {
public:
    PrivateFolder();
    ~PrivateFolder();
    PrivateFolder(const PrivateFolder&) = delete;
    PrivateFolder& operator=(const PrivateFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

    /// Whether a library's file can be removed while it is loaded.
    static bool libraries_outlive_their_files();

private:
    std::filesystem::path path_;
    std::intptr_t lock_ = -1;  ///< The system drops it with the process, which is how a stale folder is known.
};

}  // namespace sconce::os
