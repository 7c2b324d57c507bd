#include "run/job_pool.hpp"

#include <deque>
#include <thread>

#include "base/text.hpp"
#include "console/json.hpp"
#include "run/interrupts.hpp"

namespace sconce::cli {
namespace {

using namespace std::chrono_literals;

class JobPool {
public:
    JobPool(Feed& feed, Inspector& inspector, std::size_t jobs)
        : feed_(feed), inspector_(inspector), window_(8 * jobs) {}
    JobPool(const JobPool&) = delete;
    JobPool& operator=(const JobPool&) = delete;

    ~JobPool() {
        end(nullptr);
        for (std::thread& thread : threads_) thread.join();
    }

    void add_thread() {
        const std::lock_guard lock(mutex_);
        threads_.emplace_back([this] { work(); });
        ++working_;
    }

    /// Waits a moment for the next rows in order. False once no more will come.
    bool collect(std::vector<Json>& rows) {
        std::unique_lock lock(mutex_);
        const auto has_next = [&] { return !slots_.empty() && slots_.front().is_settled; };
        settled_.wait_for(lock, 100ms, [&] { return has_next() || working_ == 0; });
        for (; has_next(); slots_.pop_front()) {
            if (slots_.front().row) rows.push_back(std::move(*slots_.front().row));
        }
        room_.notify_all();
        return working_ > 0;
    }

    void throw_any_failure() {
        const std::lock_guard lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    /// One whose input was cut short never settles, so the rows that are written are always the first of the list.
    struct PendingRow {
        InputFile input;
        std::optional<Json> row;
        bool is_settled = false;
    };

    void work() {
        try {
            while (PendingRow* slot = take()) {
                slot->row = inspector_.inspect(slot->input);
                if (!slot->row) feed_.try_later(slot->input);
                const std::lock_guard lock(mutex_);
                slot->is_settled = true;
                if (slot == &slots_.front()) settled_.notify_one();
            }
        } catch (const Interrupted&) {
            end(nullptr);
        } catch (...) {
            end(std::current_exception());
        }
        const std::lock_guard lock(mutex_);
        --working_;
        settled_.notify_one();
    }

    PendingRow* take() {
        const std::lock_guard one_at_a_time(feeding_);
        for (;; std::this_thread::sleep_for(20ms)) {
            std::unique_lock lock(mutex_);
            room_.wait(lock, [&] { return is_ending_ || slots_.size() < window_; });
            if (is_ending_ || Interrupts::came()) return nullptr;
            lock.unlock();
            if (std::optional<InputFile> input = feed_.next()) {
                lock.lock();
                return &slots_.emplace_back(PendingRow{std::move(*input)});
            }
            if (feed_.remaining()) return nullptr;
        }
    }

    void end(const std::exception_ptr& failure) {
        const std::lock_guard lock(mutex_);
        is_ending_ = true;
        if (!failure_) failure_ = failure;
        room_.notify_all();
    }

    Feed& feed_;
    Inspector& inspector_;
    const std::size_t window_;  ///< The most rows that may wait behind a slow input, or for a slow reader.
    std::vector<std::thread> threads_;

    std::mutex feeding_, mutex_;
    std::condition_variable room_, settled_;
    std::deque<PendingRow> slots_;
    std::size_t working_ = 0;
    bool is_ending_ = false;
    std::exception_ptr failure_;
};

}  // namespace

void run_in_parallel(Feed& feed, Inspector& inspector, std::size_t jobs, const std::function<void(Json&)>& take_row,
                     const std::function<void()>& tick) {
    JobPool pool(feed, inspector, jobs);
    for (std::size_t i = 0; i < jobs; ++i) pool.add_thread();
    for (bool more = true; more;) {
        tick();
        std::vector<Json> rows;
        more = pool.collect(rows);
        for (Json& row : rows) take_row(row);
    }
    pool.throw_any_failure();
}

}  // namespace sconce::cli
