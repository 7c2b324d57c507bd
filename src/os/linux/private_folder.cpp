#include "os/private_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.hpp"
#include "os/process.hpp"

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "sconce-private-";

/// A locked descriptor of the folder, or -1 unless it is this user's, free, and still there.
int claim(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0) return -1;
    struct stat status {};
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && lstat(folder.c_str(), &status) == 0 && status.st_uid == geteuid())
        return descriptor;
    close(descriptor);
    return -1;
}

void discard(const fs::path& folder, int descriptor) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    close(descriptor);
}

void sweep(const fs::path& parent) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (!entry->path().filename().native().starts_with(prefix)) continue;
        if (const int descriptor = claim(entry->path()); descriptor >= 0) discard(entry->path(), descriptor);
    }
}

}  // namespace

PrivateFolder::PrivateFolder() {
    const std::string chosen = environment("TMPDIR");
    const fs::path parent = fs::absolute(chosen.empty() ? "/tmp" : chosen);
    sweep(parent);
    // Another process's sweep may take the folder before it is locked.
    for (int attempt = 0; attempt < 8; ++attempt) {
        std::string name = parent / cat(prefix, "XXXXXX");
        if (mkdtemp(name.data()) == nullptr) break;
        path_ = name;
        lock_ = claim(path_);
        if (lock_ >= 0) return;
        const int cause = errno;
        rmdir(name.c_str());
        errno = cause;
    }
    const std::string cause = std::generic_category().message(errno);
    fail(SCONCE_ERROR_FILE, "cannot make a temporary folder in ", parent.native(), ": ", cause,
         ". Set TMPDIR to a local folder that can be written");
}

PrivateFolder::~PrivateFolder() { discard(path_, static_cast<int>(lock_)); }

bool PrivateFolder::libraries_outlive_their_files() { return true; }

}  // namespace sconce::os
