#include "os/process.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cfenv>
#include <cstdlib>
#include <exception>

#include "os/file.hpp"
#include "os/thread.hpp"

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

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool other_threads_are_gone() { return false; }

ProcessUsage process_usage() {
    const auto entries = [](const char* folder) {
        std::uint32_t count = 0;
        list_folder(folder, [&](const std::filesystem::path& /*name*/) { ++count; });
        return count;
    };
    const std::string pages = first_line("/proc/self/statm");
    // Listing the descriptors takes one.
    return {bytes_in(std::strtoull(pages.c_str() + pages.find(' ') + 1, nullptr, 10)), entries("/proc/self/task"),
            std::max(entries("/proc/self/fd"), 1U) - 1};
}

std::uint64_t physical_memory_bytes() { return bytes_in(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES))); }

bool has_nvidia_gpu() {
    const std::filesystem::path devices = "/sys/bus/pci/devices";
    bool found = false;
    list_folder(devices, [&](const std::filesystem::path& name) {
        const bool is_display = first_line(devices / name / "class").starts_with("0x03");
        found |= is_display && first_line(devices / name / "vendor").starts_with("0x10de");
    });
    return found;
}

bool claim_thread_storage() noexcept {
    static const std::optional<pthread_key_t> claimed = [] {
        pthread_key_t key{};
        return pthread_key_create(&key, nullptr) == 0 ? std::optional(key) : std::nullopt;
    }();
    if (claimed && pthread_getspecific(*claimed) != nullptr) return true;
    // Volatile, or the compiler would leave out all three.
    void* volatile room = std::malloc(1 << 14);
    if (room == nullptr) return false;
    std::free(room);
    thread_local volatile int in_this_library = 0;
    in_this_library = std::uncaught_exceptions();
    if (claimed) pthread_setspecific(*claimed, &claimed);
    return in_this_library >= 0;
}

void prepare_thread(const char* name) {
    pthread_setname_np(pthread_self(), name);
    std::fesetenv(FE_DFL_ENV);
}

void set_thread_priority(Priority priority) {
    // On Linux each thread has its own niceness.
    const auto thread = static_cast<id_t>(gettid());
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) - 5 * static_cast<int>(priority));
}

void return_free_memory() { malloc_trim(0); }

void exit_now(int status) { _exit(status); }

bool has_debugger_output() { return false; }

void write_to_debugger(const std::string& /*line*/) {}

void at_exit(void (*action)()) { std::atexit(action); }

}  // namespace sconce::os
