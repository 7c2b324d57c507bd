#include "os/library.hpp"

#include <windows.h>

#include "base/error.hpp"
#include "os/path.hpp"

namespace sconce::os {

std::filesystem::path own_folder() {
    HMODULE module = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(&own_folder), &module);
    std::wstring name(32768, L'\0');
    name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
    return std::filesystem::path(name).parent_path();
}

std::filesystem::path library_file(const char* name) { return cat(name, ".dll"); }

void* load_function(const std::filesystem::path& library, const char* function) {
    // Dependencies come from the library's own folder and from the system, never from PATH or the current folder.
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
    HMODULE module =
        LoadLibraryExW(library.c_str(), nullptr, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
    const FARPROC address = module != nullptr ? GetProcAddress(module, function) : nullptr;
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, nullptr);
    if (address == nullptr) {
        std::error_code ignored;
        fail(SCONCE_ERROR_ENGINE, "cannot load ", to_utf8(library), ": ",
             std::filesystem::exists(library, ignored) ? cat("Windows error ", error) : "there is no such file");
    }
    return reinterpret_cast<void*>(address);
}

}  // namespace sconce::os
