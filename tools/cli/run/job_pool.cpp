#include "run/job_pool.hpp"

#include <deque>
#include <list>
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
        FrameJob job;
        std::optional<Json> row;
        bool is_settled = false;
    };

    using Slot = std::list<PendingRow>::iterator;

    /// The rows of a file's other frames come right after that of its first.
    void split(Slot first, FrameJob job) {
        const std::lock_guard lock(mutex_);
        const auto end = std::next(first);
        while (++job.frame.index < job.frame.count) unclaimed_.push_back(slots_.insert(end, {job}));
        room_.notify_all();
    }

    void work() {
        try {
            while (const std::optional<Slot> taken = take()) {
                const auto slot = *taken;
                slot->row = inspector_.inspect(slot->job, [&](const FrameJob& job) { split(slot, job); });
                slot->job.file.reset();
                if (!slot->row) feed_.try_later(slot->job.input);
                const std::lock_guard lock(mutex_);
                slot->is_settled = true;
                if (--busy_ == 0) room_.notify_all();
                if (slot == slots_.begin()) settled_.notify_one();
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

    std::optional<Slot> take() {
        const std::lock_guard one_at_a_time(feeding_);
        for (;;) {
            std::unique_lock lock(mutex_);
            // An input that is under way may yet turn out to hold more frames.
            room_.wait(lock, [&] {
                return is_ending_ || !unclaimed_.empty() || (is_fed_ ? busy_ == 0 : slots_.size() < window_);
            });
            if (is_ending_ || Interrupts::came() || (is_fed_ && unclaimed_.empty())) return std::nullopt;
            if (!unclaimed_.empty()) {
                const Slot slot = unclaimed_.front();
                unclaimed_.pop_front();
                ++busy_;
                return slot;
            }
            lock.unlock();
            if (std::optional<InputFile> input = feed_.next()) {
                lock.lock();
                ++busy_;
                return slots_.insert(slots_.end(), PendingRow{FrameJob{std::move(*input)}});
            }
            is_fed_ = feed_.remaining().has_value();
            if (!is_fed_) std::this_thread::sleep_for(20ms);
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
    std::list<PendingRow> slots_;
    std::deque<Slot> unclaimed_;          ///< Frames that wait for a thread.
    std::size_t working_ = 0, busy_ = 0;  ///< Threads, and those of them that have a frame.
    bool is_fed_ = false;                 ///< The feed has ended. It is guarded by `feeding_`.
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
