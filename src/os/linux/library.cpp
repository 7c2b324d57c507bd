#include "os/library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace sconce::os {
namespace {

std::filesystem::path find_own_folder() noexcept {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&own_folder), &info);
    std::error_code ignored;
    return std::filesystem::canonical(info.dli_fname, ignored).parent_path();
}

// Found while the library loads: its name may be relative, and the host may change folder later.
const std::filesystem::path folder = find_own_folder();

}  // namespace

// The linker's nodelete flag is what keeps the library loaded.
std::filesystem::path own_folder() { return folder; }

std::filesystem::path library_file(const char* name) { return cat("lib", name, ".so"); }

void* load_function(const std::filesystem::path& library, const char* function) {
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
    if (address == nullptr) fail(SCONCE_ERROR_ENGINE, "cannot load ", library.native(), ": ", dlerror());
    return address;
}

}  // namespace sconce::os
