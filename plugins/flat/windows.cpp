// sconce.dll is loaded by its full path, and not imported. A host that calls plain LoadLibrary would look for an import
// in its own folder and not in ours, and could then say only "error 126".
#include <windows.h>

#include <atomic>

#include "front.hpp"
#include "system.hpp"

namespace sconce::flat {
namespace {

std::atomic<UINT> hosts_code_page{CP_UTF8};

std::wstring widen(const std::string& text, UINT code_page, DWORD flags = 0) {
    const auto size = static_cast<int>(text.size());
    std::wstring wide(MultiByteToWideChar(code_page, flags, text.data(), size, nullptr, 0), L'\0');
    MultiByteToWideChar(code_page, flags, text.data(), size, wide.data(), static_cast<int>(wide.size()));
    return wide;
}

std::string narrow(const std::wstring& wide, UINT code_page) {
    const auto size = static_cast<int>(wide.size());
    std::string text(WideCharToMultiByte(code_page, 0, wide.data(), size, nullptr, 0, nullptr, nullptr), '\0');
    WideCharToMultiByte(code_page, 0, wide.data(), size, text.data(), static_cast<int>(text.size()), nullptr, nullptr);
    return text;
}

/// It also keeps this library loaded: its models would outlive it, and no handle would be left to close them by.
std::wstring own_folder() {
    constexpr DWORD longest_path = 32768;
    HMODULE self = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(&hosts_code_page), &self);
    std::wstring path(longest_path, L'\0');
    path.resize(GetModuleFileNameW(self, path.data(), longest_path));
    return path.substr(0, path.find_last_of(L'\\') + 1);
}

Front load() {
    const std::wstring path = own_folder() + L"sconce.dll";
    const auto refusal = [&](const std::string& why) {
        return Error(SCONCE_ERROR_ENGINE, narrow(path, CP_UTF8) + " " + why +
                                              ". Keep sconce_flat.dll beside the sconce.dll that came with it");
    };
    DWORD mode = 0;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);  // or a file of the other width would raise a dialog
    HMODULE library = LoadLibraryExW(path.c_str(), nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
    const DWORD error = GetLastError();
    SetThreadErrorMode(mode, nullptr);
    if (library == nullptr) {
        throw refusal(error == ERROR_MOD_NOT_FOUND    ? "is missing"
                      : error == ERROR_BAD_EXE_FORMAT ? cat("is not a ", 8 * sizeof(void*), "-bit library")
                                                      : cat("cannot be loaded: Windows error ", error));
    }
    const auto find = [&](const char* name) {
        if (const FARPROC function = GetProcAddress(library, name)) return reinterpret_cast<void (*)()>(function);
        FreeLibrary(library);
        throw refusal(std::string("lacks ") + name + ", so it is an older one, or the .NET assembly of that name");
    };
#define SCONCE_FLAT_ADDRESS(name) reinterpret_cast<decltype(Front::name)>(find("sconce_" #name)),
    return {SCONCE_FLAT_IMPORTS(SCONCE_FLAT_ADDRESS)};
}

}  // namespace

const Front& front() {
    static const Front loaded = load();
    return loaded;
}

void set_code_page(std::int32_t code_page) {
    const UINT chosen = code_page == 0 ? GetACP() : static_cast<UINT>(code_page);
    if (IsValidCodePage(chosen) == 0) fail(SCONCE_ERROR_ARGUMENT, "this Windows has no code page ", code_page);
    hosts_code_page = chosen;
}

std::string from_host(const std::string& text) {
    const UINT code_page = hosts_code_page;
    const std::wstring wide = widen(text, code_page, MB_ERR_INVALID_CHARS);
    if (wide.empty() && !text.empty()) {
        fail(SCONCE_ERROR_ARGUMENT, "the text is not in code page ", code_page,
             ". For a host that uses the system's, call sconce_flat_set_code_page(0) first");
    }
    return narrow(wide, CP_UTF8);
}

std::string to_host(const std::string& text) { return narrow(widen(text, CP_UTF8), hosts_code_page); }

}  // namespace sconce::flat
