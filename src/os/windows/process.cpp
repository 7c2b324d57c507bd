#include "os/process.hpp"

#include "os/thread.hpp"
#include "os/windows/win32.hpp"
// These need windows.h first.
#include <cfgmgr32.h>
#include <psapi.h>
#include <tlhelp32.h>

#include <malloc.h>

#include <cfenv>

#include "os/path.hpp"

namespace sconce::os {

std::uint32_t process_id() { return GetCurrentProcessId(); }

// The C runtime's copy misses what a .NET host sets.
std::string environment(const char* name) {
    std::wstring value(32768, L'\0');
    value.resize(GetEnvironmentVariableW(to_path(name).c_str(), value.data(), static_cast<DWORD>(value.size())));
    return to_utf8(value);
}

bool other_threads_are_gone() {
    static const auto ask = system_function<BOOLEAN NTAPI()>(L"ntdll.dll", "RtlDllShutdownInProgress");
    return ask != nullptr && ask() != 0;
}

ProcessUsage process_usage() {
    PROCESS_MEMORY_COUNTERS counters{};
    K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
    DWORD handles = 0;
    GetProcessHandleCount(GetCurrentProcess(), &handles);
    const Handle all = owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
    PROCESSENTRY32W entry{sizeof entry};
    bool found = Process32FirstW(all.get(), &entry) != 0;
    while (found && entry.th32ProcessID != GetCurrentProcessId()) found = Process32NextW(all.get(), &entry) != 0;
    return {counters.WorkingSetSize, found ? entry.cntThreads : 0, handles};
}

std::uint64_t physical_memory_bytes() {
    MEMORYSTATUSEX status{};
    status.dwLength = sizeof status;
    GlobalMemoryStatusEx(&status);
    return status.ullTotalPhys;
}

bool has_nvidia_gpu() {
    constexpr ULONG filter = CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT;
    ULONG length = 0;
    if (CM_Get_Device_ID_List_SizeW(&length, L"PCI", filter) != CR_SUCCESS) return false;
    std::wstring ids(length, L'\0');
    return CM_Get_Device_ID_ListW(L"PCI", ids.data(), length, filter) == CR_SUCCESS &&
           ids.find(L"PCI\\VEN_10DE") != std::wstring::npos;
}

bool claim_thread_storage() noexcept { return true; }

void prepare_thread(const char* name) {
    // Windows 10 before 1607 has no such function, and Server 2016 does not export it from kernel32.dll.
    const auto describe = system_function<HRESULT WINAPI(HANDLE, PCWSTR)>(L"kernelbase.dll", "SetThreadDescription");
    if (describe != nullptr) describe(GetCurrentThread(), to_path(name).c_str());
    std::fesetenv(FE_DFL_ENV);
}

void set_thread_priority(Priority priority) { SetThreadPriority(GetCurrentThread(), static_cast<int>(priority)); }

void return_free_memory() { _heapmin(); }

void exit_now(int status) {
    // ExitProcess would still call into every DLL, with the other threads gone.
    TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
    std::abort();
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
