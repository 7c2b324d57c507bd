// What the Windows sources share.
#pragma once

#include <windows.h>

#include <filesystem>
#include <memory>
#include <string>

namespace sconce::os {

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

/// Null for either of the values that Windows gives on failure.
inline Handle owned(HANDLE handle) { return {handle == INVALID_HANDLE_VALUE ? nullptr : handle, &CloseHandle}; }

/// A function of a system DLL that is loaded in every process, or null on a Windows that lacks it.
template <class Function>
Function* system_function(const wchar_t* library, const char* name) {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(library), name)));
}

/// The system's words for a GetLastError code, with its number.
std::string error_text(DWORD code);

/// The folder of the 64-bit system DLLs, by the name that it has for this process.
std::filesystem::path system_folder();

}  // namespace sconce::os
