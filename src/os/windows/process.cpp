#include "os/process.hpp"

#include <windows.h>
// These need windows.h first.
#include <cfgmgr32.h>
#include <psapi.h>

#include <cfenv>

#include "os/path.hpp"

namespace sconce::os {

std::uint32_t process_id() { return GetCurrentProcessId(); }

std::uint64_t resident_bytes() {
    PROCESS_MEMORY_COUNTERS counters{};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    return counters.WorkingSetSize;
}

std::uint64_t physical_memory_bytes() {
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof status;
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

bool has_nvidia_card() {
    constexpr ULONG filter = CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT;
    ULONG length = 0;
    if (CM_Get_Device_ID_List_SizeW(&length, L"PCI", filter) != CR_SUCCESS) return false;
    std::wstring ids(length, L'\0');
    return CM_Get_Device_ID_ListW(L"PCI", ids.data(), length, filter) == CR_SUCCESS &&
           ids.find(L"PCI\\VEN_10DE") != std::wstring::npos;
}

void prepare_thread(const char* name) {
    // Windows 10 before 1607 has no such function.
    using SetDescription = HRESULT(WINAPI*)(HANDLE, PCWSTR);
    const FARPROC address = GetProcAddress(GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
    if (address != nullptr) {
        reinterpret_cast<SetDescription>(reinterpret_cast<void*>(address))(GetCurrentThread(), to_path(name).c_str());
    }
    std::fesetenv(FE_DFL_ENV);
}

bool has_debugger_output() { return true; }

void write_to_debugger(const std::string& line) {
    const std::string text = line + '\n';
    const int length = static_cast<int>(text.size());
    std::wstring wide(text.size(), L'\0');
    MultiByteToWideChar(CP_UTF8, 0, text.data(), length, wide.data(), length);
    OutputDebugStringW(wide.c_str());
}

// Windows ends every other thread before a DLL's exit handlers run, so there is nothing to wait for.
void at_exit(void (* /*action*/)()) {}

}  // namespace sconce::os
