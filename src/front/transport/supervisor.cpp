#include "transport/supervisor.hpp"

#include <algorithm>

#include "base/make_error.hpp"
#include "log/log.hpp"
#include "os/thread.hpp"
#include "protocol/engine_library.hpp"
#include "transport/worker_connection.hpp"

namespace sconce {
namespace {

using namespace std::chrono_literals;
using Lock = std::unique_lock<std::mutex>;

/// Requests wait out a shorter pause, and fail in a longer one.
constexpr Milliseconds longest_wait = 1s;
constexpr Milliseconds healthy_life = 30s;
constexpr Milliseconds reload_again_after = 5s;
constexpr int most_fatal_reloads = 3;

/// Its own thread starts each worker and loads the models into it. Another reads from that worker.
class Supervisor final : public Transport, public std::enable_shared_from_this<Supervisor> {
public:
    bool is_isolated() const override { return true; }

    std::shared_ptr<Connection> connection() override {
        Lock lock(mutex_);
        const std::uint64_t failed_before = failed_starts_;
        ++callers_;
        changed_.notify_all();
        const auto is_up = [&] { return ready_ && !current_->has_ended(); };
        changed_.wait(lock, [&] { return is_up() || failed_starts_ != failed_before; });
        if (failed_starts_ == failed_before) --callers_;
        if (is_up()) return current_;
        throw Error(fault_.value());
    }

    void keep(const std::shared_ptr<Reloadable>& model) override {
        const Lock lock(mutex_);
        kept_[model->id()].model = model;
        changed_.notify_all();
    }

    bool forget(const Reloadable& model) noexcept override {
        const Lock lock(mutex_);
        kept_.erase(model.id());
        return kept_.empty();
    }

    History history() override {
        const Lock lock(mutex_);
        return {current_ ? current_->process_id() : 0, deaths_, fault_ ? fault_->status() : SCONCE_OK};
    }

    void stop() {
        const Lock lock(mutex_);
        stopped_ = true;
        if (current_) current_->stop(make_error(SCONCE_ERROR_CANCELLED, "the worker's last model was released"));
        changed_.notify_all();
    }

    void supervise() {
        Lock lock(mutex_);
        while (!stopped_ || current_) {
            try {
                step(lock);
            } catch (...) {
                // Only a lack of memory gets here, and may pass.
                if (!lock) lock.lock();
                changed_.wait_for(lock, tick);
            }
        }
    }

private:
    struct Kept {
        std::shared_ptr<Reloadable> model;
        Clock::time_point next_try;
        int fatal_reloads = 0;
    };

    void step(Lock& lock) {
        if (current_) {
            if (!current_->has_ended() && reload_all(lock)) return;
            changed_.wait_for(lock, tick);
        } else if (kept_.empty() && callers_ == 0) {
            changed_.wait(lock);
        } else if (!kept_.empty() && Clock::now() < next_start_) {
            if (next_start_ > Clock::now() + longest_wait) refuse_all(lock);
            changed_.wait_for(lock, std::min<Clock::duration>(next_start_ - Clock::now(), tick));
        } else {
            start(lock);
        }
    }

    void refuse_all(Lock& lock) {
        const Error error =
            make_error(SCONCE_ERROR_UNAVAILABLE, "the worker keeps ending, and is started again after a pause. ",
                       "The last time, ", fault_.value().what());
        for_each_kept(lock, [&](Reloadable& model) { model.refuse_requests(error, false); });
    }

    void start(Lock& lock) {
        started_ = Clock::now();
        std::shared_ptr<WorkerConnection> worker;
        try {
            worker = std::make_shared<WorkerConnection>(os::start_child(os::find_engine_folder() / os::worker_file()));
            os::start_thread("sconce-reader", [self = shared_from_this(), worker] {
                worker->listen([&](const Error& cause) { self->worker_ended(cause, worker->has_served()); });
            });
        } catch (...) {
            if (worker) worker->stop(current_error());
            record(current_error(), false);
            return;
        }
        current_ = worker;
        lock.unlock();
        try {
            worker->call(message::Hello{{}, link_version});
        } catch (...) {
            worker->stop(current_error());
        }
        lock.lock();
        ready_ = current_ == worker && !worker->has_ended();
        changed_.notify_all();
    }

    void worker_ended(const Error& cause, bool served) {
        const Lock lock(mutex_);
        record(cause, served || Clock::now() - started_ > healthy_life);
    }

    void record(const Error& cause, bool was_healthy) {
        if (!ready_) {
            // Those who wait get this failure. Another start for them could fail, and the next caller would get that.
            ++failed_starts_;
            callers_ = 0;
        }
        ready_ = false;
        current_.reset();
        fault_ = cause;
        ++deaths_;
        deaths_in_a_row_ = was_healthy || kept_.empty() ? 1 : deaths_in_a_row_ + 1;
        next_start_ = Clock::now() + back_off(deaths_in_a_row_);
        for (auto& entry : kept_) entry.second.next_try = {};
        if (!stopped_) log::write(SCONCE_LOG_ERROR, cause.what(), kept_.empty() ? "" : ". It restarts");
        changed_.notify_all();
    }

    /// None serves until all are loaded, or one model's frames could end the worker under another's load, which would
    /// take the blame. Returns whether there was any to load.
    bool reload_all(Lock& lock) {
        const std::shared_ptr<WorkerConnection> worker = current_;
        if (!reload_one(lock)) return false;
        while (!worker->has_ended() && reload_one(lock)) {
        }
        if (!worker->has_ended())
            for_each_kept(lock, [&](Reloadable& model) {
                if (model.is_loaded_in(*worker)) model.resume();
            });
        return true;
    }

    /// With the lock released. It takes no memory, since a model that is left out would wait for ever.
    template <class Act>
    void for_each_kept(Lock& lock, const Act& act) {
        for (auto next = kept_.begin(); next != kept_.end();) {
            const std::shared_ptr<Reloadable> model = next->second.model;
            lock.unlock();
            act(*model);
            lock.lock();
            next = kept_.upper_bound(model->id());
        }
    }

    /// Returns whether there was one to load. Those that have ended a worker go last.
    bool reload_one(Lock& lock) {
        const Kept* due = nullptr;
        for (const auto& [id, kept] : kept_) {
            if (kept.fatal_reloads >= most_fatal_reloads || Clock::now() < kept.next_try ||
                kept.model->is_loaded_in(*current_))
                continue;
            if (due == nullptr || kept.fatal_reloads < due->fatal_reloads) due = &kept;
        }
        if (due == nullptr) return false;
        Kept kept = *due;
        const std::shared_ptr<WorkerConnection> worker = current_;
        const bool alone = kept_.size() == 1;
        lock.unlock();
        try {
            kept.model->load(worker);
            kept.fatal_reloads = 0;
        } catch (...) {
            const Error cause = current_error();
            const Error error =
                make_error(SCONCE_ERROR_UNAVAILABLE, kept.model->name(), " cannot be loaded again: ", cause.what());
            if (!worker->has_ended()) {
                log::write(SCONCE_LOG_ERROR, error.what());
                kept.model->refuse_requests(error, false);
                kept.next_try = Clock::now() + reload_again_after;
                // A process in which CUDA failed to start never starts it.
                if (alone) worker->stop(cause);
            } else if (cause.status() != SCONCE_ERROR_WORKER_KILLED && ++kept.fatal_reloads == most_fatal_reloads) {
                // Trying for ever would keep ending the worker under its other models.
                kept.model->refuse_requests(error, true);
            }
        }
        lock.lock();
        if (alone) kept.next_try = {};
        if (kept_.contains(kept.model->id())) kept_[kept.model->id()] = kept;
        return true;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::shared_ptr<WorkerConnection> current_;
    bool ready_ = false;  ///< `current_` has its engine loaded.
    bool stopped_ = false;
    int callers_ = 0;
    std::map<std::uint64_t, Kept> kept_;

    Clock::time_point started_, next_start_;
    std::optional<Error> fault_;
    std::uint32_t deaths_ = 0;
    std::uint64_t failed_starts_ = 0;
    int deaths_in_a_row_ = 0;
};

}  // namespace

Milliseconds back_off(int deaths) {
    return deaths <= 1 ? 0ms : std::min<Milliseconds>(100ms * (1 << std::min(deaths - 2, 10)), 10s);
}

std::shared_ptr<Transport> start_worker() {
    const auto supervisor = std::make_shared<Supervisor>();
    // The last owner may be either of its threads, so it asks them to end and does not wait.
    std::shared_ptr<Transport> owned(static_cast<Transport*>(supervisor.get()),
                                     [supervisor](Transport* /*same*/) { supervisor->stop(); });
    os::start_thread("sconce-watch", [supervisor] { supervisor->supervise(); });
    return owned;
}

}  // namespace sconce
