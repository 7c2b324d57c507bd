#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

namespace sconce {

/// A thread that calls into the host, one task at a time, so that slow host code never holds up a lane.
/// It lasts as long as the process, and so must the object.
class CallbackThread {
public:
    /// A list, so that a task can be made ahead and then posted without memory.
    using Tasks = std::list<std::function<void()>>;

    explicit CallbackThread(const char* name);

    /// Takes all of them.
    void post(Tasks& tasks) noexcept;

    /// Runs `task` after all that was posted before, and waits for it. On the thread itself it runs at once.
    void call(const std::function<void()>& task);

    bool is_current() const;

    /// Once it is, tasks must not call the host any more.
    static bool process_is_exiting();

private:
    [[noreturn]] void serve();

    std::mutex mutex_;
    std::condition_variable posted_;
    Tasks tasks_;
};

}  // namespace sconce
