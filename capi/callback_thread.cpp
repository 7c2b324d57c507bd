#include "callback_thread.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "os/library.hpp"
#include "os/process.hpp"

namespace sconce {
namespace {

thread_local const CallbackThread* current = nullptr;
std::atomic<bool> exiting{false};

}  // namespace

CallbackThread::CallbackThread(const char* name) {
    os::own_folder();  // keeps this code loaded
    os::at_exit([] { exiting = true; });
    std::thread([this, name] {
        os::prepare_thread(name);
        current = this;
        serve();
    }).detach();
}

void CallbackThread::post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
}

std::size_t CallbackThread::backlog() {
    const std::lock_guard lock(mutex_);
    return tasks_.size();
}

void CallbackThread::call(const std::function<void()>& task) {
    if (current == this) return task();
    // A task that is dropped because the process is exiting breaks its promise, which also ends the wait.
    auto waited = std::make_shared<std::packaged_task<void()>>(task);
    const std::future<void> done = waited->get_future();
    post([waited = std::move(waited)] { (*waited)(); });
    done.wait();
}

void CallbackThread::serve() {
    for (;;) {
        std::unique_lock lock(mutex_);
        posted_.wait(lock, [&] { return !tasks_.empty(); });
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        try {
            if (!exiting) task();
        } catch (const std::exception&) {
            // A C++ host's callback threw. There is no one to tell, and the next task must still run.
        }
    }
}

}  // namespace sconce
