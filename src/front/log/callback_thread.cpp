#include "log/callback_thread.hpp"

#include <atomic>
#include <future>

#include "os/library.hpp"
#include "os/thread.hpp"

namespace sconce {
namespace {

thread_local const CallbackThread* current = nullptr;
std::atomic<bool> exiting{false};

}  // namespace

CallbackThread::CallbackThread(const char* name) {
    os::own_folder();  // keeps this code loaded
    os::at_exit([] { exiting = true; });
    os::start_thread(name, [this] { serve(); });
}

void CallbackThread::post(Tasks& tasks) noexcept {
    const std::lock_guard lock(mutex_);
    tasks_.splice(tasks_.end(), tasks);
    posted_.notify_one();
}

void CallbackThread::call(const std::function<void()>& task) {
    if (is_current()) return task();
    auto waited = std::make_shared<std::packaged_task<void()>>(task);
    const std::future<void> done = waited->get_future();
    Tasks one{[waited] { (*waited)(); }};
    post(one);
    done.wait();
}

bool CallbackThread::is_current() const { return current == this; }

bool CallbackThread::process_is_exiting() { return exiting; }

void CallbackThread::serve() {
    current = this;
    for (;;) {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [&] { return !tasks_.empty(); });
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        try {
            task();
        } catch (const std::exception&) {
            // A C++ host's callback threw. There is no one to tell, and the next task must still run.
        }
    }
}

}  // namespace sconce
