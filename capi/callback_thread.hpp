#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace sconce {

/// A thread that calls into the host, one task at a time, so that slow host code never holds up a lane.
/// It lasts as long as the process, and so must the object. Once the process is exiting it calls nothing more.
class CallbackThread {
public:
    explicit CallbackThread(const char* name);

    void post(std::function<void()> task);
    std::size_t backlog();

    /// Runs `task` after all that was posted before, and waits for it. On the thread itself it runs at once.
    void call(const std::function<void()>& task);

private:
    [[noreturn]] void serve();

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> tasks_;
};

}  // namespace sconce
