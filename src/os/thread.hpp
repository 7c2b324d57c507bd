// Threads that go on working when memory runs out.
#pragma once

#include <chrono>
#include <thread>
#include <utility>

#include "os/process.hpp"

namespace sconce::os {

/// A library that is loaded at run time gets its thread-local storage at first use, and glibc ends the process if that
/// fails. The first exception is such a use. This takes the storage now, or returns false if there is no room for it.
bool claim_thread_storage() noexcept;

/// Starts a thread that no one joins.
template <class Work>
void start_thread(const char* name, Work work) {
    std::thread([name, work = std::move(work)] {
        while (!claim_thread_storage()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        prepare_thread(name);
        work();
    }).detach();
}

}  // namespace sconce::os
