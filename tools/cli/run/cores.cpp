#include "run/cores.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#ifdef _WIN32
#include <windows.h>
#else
#include <sched.h>
#endif

namespace sconce::cli {

#ifdef _WIN32

std::size_t usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

bool may_have_a_gpu() { return SearchPathW(nullptr, L"nvcuda.dll", nullptr, 0, nullptr, nullptr) > 0; }

void keep_idle_threads_from_spinning() {
    const auto is_set = [](const wchar_t* name) { return GetEnvironmentVariableW(name, nullptr, 0) > 0; };
    if (!is_set(L"OMP_WAIT_POLICY") && !is_set(L"KMP_BLOCKTIME")) SetEnvironmentVariableW(L"KMP_BLOCKTIME", L"0");
}

#else

std::size_t usable_cores() {
    std::size_t cores = std::thread::hardware_concurrency();
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
    // A container's limit is a share of the time. Without one, the file starts with "max".
    std::size_t quota = 0;
    std::size_t period = 0;
    if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0)
        cores = std::min(cores, (quota + period - 1) / period);
    return std::max<std::size_t>(cores, 1);
}

bool may_have_a_gpu() {
    std::error_code ignored;
    const auto exists = [&](const char* path) { return std::filesystem::exists(path, ignored); };
    return exists("/dev/nvidiactl") || exists("/proc/driver/nvidia") || exists("/dev/dxg");  // the last is WSL's
}

void keep_idle_threads_from_spinning() {
    // Long enough to bridge the gap between two operators.
    if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "2000", 0);
}

#endif

}  // namespace sconce::cli
