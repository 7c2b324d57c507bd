#include "os/private_folder.hpp"

#include <random>

#include "base/error.hpp"
#include "os/path.hpp"
#include "os/windows/win32.hpp"

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "sconce-private-";

/// It is made before its folder, and Windows deletes it when its process ends.
fs::path lock_of(const fs::path& folder) { return fs::path(folder) += L".lock"; }

void sweep(const fs::path& parent) {
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        const fs::path& folder = entry->path();
        if (folder.filename().native().starts_with(to_path(prefix).native()) && !folder.has_extension() &&
            fs::status(lock_of(folder), ignored).type() == fs::file_type::not_found)
            fs::remove_all(folder, ignored);
    }
}

}  // namespace

// The temporary folder is the user's own, and a new folder inherits its rights.
PrivateFolder::PrivateFolder() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    DWORD cause = ERROR_PATH_NOT_FOUND;
    if (!error) {
        sweep(parent);
        std::random_device random;
        path_ = parent / cat(prefix, random(), '-', random());
        HANDLE lock = CreateFileW(lock_of(path_).c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_NEW,
                                  FILE_FLAG_DELETE_ON_CLOSE, nullptr);
        lock_ = reinterpret_cast<std::intptr_t>(lock);
        if (lock != INVALID_HANDLE_VALUE && CreateDirectoryW(path_.c_str(), nullptr) != 0) return;
        cause = GetLastError();
        if (lock != INVALID_HANDLE_VALUE) CloseHandle(lock);
    }
    fail(SCONCE_ERROR_FILE, "cannot make a temporary folder: ", error_text(cause),
         ". Set TMP to a folder that can be written");
}

PrivateFolder::~PrivateFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    CloseHandle(reinterpret_cast<HANDLE>(lock_));  // NOLINT(performance-no-int-to-ptr)
}

bool PrivateFolder::libraries_outlive_their_files() { return false; }

}  // namespace sconce::os
