#include "os/installation.hpp"

#include "os/windows/win32.hpp"
// This needs windows.h first.
#include <shlobj.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "os/library.hpp"
#include "os/path.hpp"

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

using Version = std::array<std::uint16_t, 2>;

constexpr const char* runtime_name = "msvcp140.dll";

/// From this version on, a std::mutex is built in a way that older copies crash on.
constexpr Version oldest_runtime{14, 40};

std::string name_of(const fs::path& path) { return lower_case(to_utf8(path.filename())); }

/// Zero if the file has none. Nothing in the file runs, and it may be of either width.
Version version_of(const fs::path& file) {
    const std::unique_ptr<std::remove_pointer_t<HMODULE>, decltype(&FreeLibrary)> module(
        LoadLibraryExW(file.c_str(), nullptr, LOAD_LIBRARY_AS_DATAFILE), &FreeLibrary);
    constexpr int version_resource = 16;
    HRSRC found =
        module ? FindResourceW(module.get(), MAKEINTRESOURCEW(1), MAKEINTRESOURCEW(version_resource)) : nullptr;
    // The fixed part follows three words and the padded key "VS_VERSION_INFO".
    constexpr std::size_t start = 40;
    VS_FIXEDFILEINFO fixed{};
    if (found == nullptr || SizeofResource(module.get(), found) < start + sizeof fixed) return {};
    const auto* bytes = static_cast<const char*>(LockResource(LoadResource(module.get(), found)));
    if (bytes != nullptr) std::memcpy(&fixed, bytes + start, sizeof fixed);
    return {HIWORD(fixed.dwFileVersionMS), LOWORD(fixed.dwFileVersionMS)};
}

CppRuntime judged(const fs::path& file, Version needed) {
    const Version found = version_of(file);
    return {file, join(found, "."), found < needed ? join(needed, ".") : ""};
}

}  // namespace

std::vector<fs::path> engine_folders_near(const fs::path& folder) {
    const fs::path bin = name_of(folder) == "x86" ? folder.parent_path() : folder;
    if (name_of(bin) != "bin") return {folder};
    return {engine_folder_under(bin.parent_path()), folder};
}

fs::path engine_folder_under(const fs::path& root) { return root / "engine"; }

fs::path recorded_root() {
    std::wstring root(32768, L'\0');
    auto bytes = static_cast<DWORD>(root.size() * sizeof(wchar_t));
    HKEY key = nullptr;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, L"SOFTWARE\\Sconce", 0, KEY_QUERY_VALUE | KEY_WOW64_64KEY, &key) != 0)
        return {};
    const bool found = RegGetValueW(key, nullptr, L"InstallDir", RRF_RT_REG_SZ, nullptr, root.data(), &bytes) == 0;
    RegCloseKey(key);
    const fs::path path(root.c_str());
    return found && path.is_absolute() ? path : fs::path();
}

fs::path default_log_folder() {
    std::array<wchar_t, MAX_PATH> data{};
    if (SHGetFolderPathW(nullptr, CSIDL_COMMON_APPDATA, nullptr, SHGFP_TYPE_CURRENT, data.data()) != S_OK) return {};
    return fs::path(data.data()) / "Sconce" / "logs";
}

std::vector<fs::path> parts_loaded_by_name(const fs::path& engine_folder) {
    constexpr std::array prefixes{"c10_cuda", "caffe2_nvrtc", "cublas",    "cudart", "cudnn",      "cufft",
                                  "curand",   "msvcp140_1",   "nvjitlink", "nvrtc",  "torch_cuda", "zlibwapi"};
    std::vector<fs::path> parts;
    std::error_code error;
    for (fs::directory_iterator entry(engine_folder, error); !error && entry != end(entry); entry.increment(error)) {
        const std::string name = name_of(entry->path());
        const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
        if (name.ends_with(".dll") && std::any_of(prefixes.begin(), prefixes.end(), starts))
            parts.push_back(entry->path());
    }
    std::sort(parts.begin(), parts.end());
    return parts;
}

CppRuntime workers_cpp_runtime(const fs::path& engine_folder) {
    std::error_code ignored;
    for (const fs::path& folder : {engine_folder, system_folder()}) {
        if (folder.is_absolute() && fs::exists(folder / runtime_name, ignored))
            return judged(folder / runtime_name, oldest_runtime);
    }
    return {{}, "", join(oldest_runtime, ".")};
}

CppRuntime hosts_cpp_runtime(const fs::path& engine_folder) {
    for (const fs::path& library : loaded_libraries()) {
        if (name_of(library) != runtime_name) continue;
        // The copy beside the engine is that of its compiler, and Microsoft supports none older.
        const Version shipped = engine_folder.is_absolute() ? version_of(engine_folder / runtime_name) : Version{};
        return judged(library, std::max(oldest_runtime, shipped));
    }
    return {};
}

fs::path cuda_driver_file() { return system_folder().replace_filename("System32") / "nvcuda.dll"; }

std::string system_name() {
    // GetVersionEx would give the version that the host's manifest knows of.
    OSVERSIONINFOW version{sizeof version};
    system_function<LONG WINAPI(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion")(&version);
    return cat("Windows ", version.dwMajorVersion, '.', version.dwMinorVersion, '.', version.dwBuildNumber);
}

}  // namespace sconce::os
