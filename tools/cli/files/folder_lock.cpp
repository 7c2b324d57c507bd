#include "files/folder_lock.hpp"

#include "files/paths.hpp"
#include "files/writing.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace sconce::cli {

FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / ".sconce-lock") {
    if (!take()) {
        throw std::runtime_error("another sconce is writing to " + path_text(folder) +
                                 ". Wait for it to end, or give each run and each shard a folder of its own");
    }
}

#ifdef _WIN32

bool FolderLock::take() {
    handle_ = CreateFileW(file_.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (handle_ != INVALID_HANDLE_VALUE) return true;
    const DWORD error = GetLastError();
    if (error == ERROR_SHARING_VIOLATION) return false;
    fail_to_write(file_.parent_path(), {static_cast<int>(error), std::system_category()});
}

FolderLock::~FolderLock() { CloseHandle(handle_); }

#else

bool FolderLock::take() {
    for (;;) {
        descriptor_ = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor_ < 0) fail_to_write(file_.parent_path(), {errno, std::generic_category()});
        // Any other failure means a file system without locks, as some clusters have, and the run goes on unguarded.
        const bool taken_by_another = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        struct stat status {};
        const bool removed_meanwhile = fstat(descriptor_, &status) == 0 && status.st_nlink == 0;
        if (!taken_by_another && !removed_meanwhile) return true;
        close(descriptor_);
        if (taken_by_another) return false;
    }
}

FolderLock::~FolderLock() {
    unlink(file_.c_str());
    close(descriptor_);
}

#endif

}  // namespace sconce::cli
