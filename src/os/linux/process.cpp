#include "os/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cstdlib>

#include "os/file.hpp"

namespace sconce::os {
namespace {

std::string first_line(const std::filesystem::path& path) {
    std::array<char, 128> line{};
    const File file = open_file(path, false);
    return file && std::fgets(line.data(), line.size(), file.get()) != nullptr ? line.data() : "";
}

std::uint64_t bytes_in(std::uint64_t pages) { return pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

std::uint32_t process_id() { return static_cast<std::uint32_t>(getpid()); }

std::uint64_t resident_bytes() {
    const std::string pages = first_line("/proc/self/statm");
    return bytes_in(std::strtoull(pages.c_str() + pages.find(' ') + 1, nullptr, 10));
}

std::uint64_t physical_memory_bytes() { return bytes_in(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES))); }

bool has_nvidia_card() {
    std::error_code ignored;
    for (const auto& device : std::filesystem::directory_iterator("/sys/bus/pci/devices", ignored)) {
        const bool is_display = first_line(device.path() / "class").starts_with("0x03");
        if (is_display && first_line(device.path() / "vendor").starts_with("0x10de")) return true;
    }
    return false;
}

void prepare_thread(const char* name) {
    pthread_setname_np(pthread_self(), name);
    std::fesetenv(FE_DFL_ENV);
}

bool has_debugger_output() { return false; }

void write_to_debugger(const std::string& /*line*/) {}

void at_exit(void (*action)()) { std::atexit(action); }

}  // namespace sconce::os
