// Facts about this process and the machine that it runs on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/priority.hpp"

namespace sconce::os {

struct ProcessUsage {
    std::uint64_t resident_bytes = 0;
    std::uint32_t threads = 0, descriptors = 0;
    void fields(auto& io) { io(resident_bytes, threads, descriptors); }
};

std::uint32_t process_id();
ProcessUsage process_usage();
std::uint64_t physical_memory_bytes();

/// Empty if it is not set.
std::string environment(const char* name);

/// Windows ends every other thread of an exiting process, wherever it is, before it runs DLLs' destructors.
bool other_threads_are_gone();

/// Whether an NVIDIA GPU is plugged in, with or without a driver.
bool has_nvidia_gpu();

/// Names the calling thread for debuggers (15 letters at most), and sheds the rounding mode that it inherited.
void prepare_thread(const char* name);

/// For the calling thread, and those that it starts. Raising it may take a privilege, and then does nothing.
void set_thread_priority(Priority priority);

/// Gives the heap's free pages back to the system.
void return_free_memory();

/// Ends the process at once, with no destructors and no exit handlers.
[[noreturn]] void exit_now(int status);

/// True where the system has a debugger's output, which only Windows does.
bool has_debugger_output();
void write_to_debugger(const std::string& line);

/// Runs `action` when the process exits, on systems where other threads still run by then.
void at_exit(void (*action)());

}  // namespace sconce::os
