#pragma once

#include <filesystem>

namespace sconce::cli {

/// Keeps a second writer out of a folder. The system drops it when the process ends, however that happens.
class FolderLock {
public:
    explicit FolderLock(const std::filesystem::path& folder);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    bool take();

    std::filesystem::path file_;
#ifdef _WIN32
    void* handle_ = nullptr;
#else
    int descriptor_ = -1;
#endif
};

}  // namespace sconce::cli
