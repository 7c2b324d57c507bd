#include "serve/served_model.hpp"

#include "base/immortal.hpp"
#include "execute/host_link.hpp"
#include "load/description.hpp"
#include "load/engine_choice.hpp"
#include "load/opening.hpp"
#include "load/self_check.hpp"
#include "load/warm_up.hpp"
#include "os/process.hpp"
#include "preprocess/fit.hpp"

namespace sconce {
namespace {

/// Counts the models that are being opened in this process.
class OpenCounter {
public:
    /// It lasts as long as the token.
    std::shared_ptr<void> begin() {
        const std::lock_guard lock(mutex_);
        ++begun_;
        return {nullptr, [this](void* /*nothing*/) {
                    const std::lock_guard ending(mutex_);
                    ++ended_;
                    changed_.notify_all();
                }};
    }

    std::uint64_t ended() {
        const std::lock_guard lock(mutex_);
        return ended_;
    }

    /// Returns whether any was under way since ended() gave that number, once as many have ended.
    bool wait_for_any_since(std::uint64_t before) {
        std::unique_lock lock(mutex_);
        const std::uint64_t begun = begun_;
        changed_.wait(lock, [&] { return ended_ >= begun; });
        return begun > before;
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::uint64_t begun_ = 0, ended_ = 0;
};

/// The exception being handled, unless it was the end of the GPU's context.
Error explain_failure(const Pipeline& pipeline) {
    Error error = current_error();
    if (!pipeline.has_device() || !pipeline.device().is_lost()) return error;
    return {SCONCE_ERROR_DEVICE_LOST, cat(pipeline.device().name(), " is lost: ", error.what())};
}

void report(const message::Finished& finished) noexcept {
    try {
        front::finish(finished);
    } catch (...) {
        // Most likely a result too large for what memory is left. The request must end all the same.
        try {
            const Error error = current_error();
            front::finish({{}, finished.operation, error.status(), error.what(), {}});
        } catch (...) {
            front::log(SCONCE_LOG_ERROR, "a request could not be ended");
        }
    }
}

Staging staging_of(const FrameBlock& frame) {
    return {frame.staging.rows, reinterpret_cast<std::uint32_t*>(front::bytes_of(frame.staging.flags).data())};
}

std::vector<std::uint32_t> rows_to_stage(const FrameBlock& block, const InputRecipe& input) {
    const Frame frame = front::frame_of(block, nullptr);
    return rows_read(frame, place(frame, input), input);
}

Tensors tensors_of(const std::vector<TensorBlock>& blocks, Device& device) {
    Tensors tensors;
    for (const TensorBlock& block : blocks) {
        const std::shared_ptr<void> kept_by_the_request(std::shared_ptr<void>(),
                                                        front::bytes_of(block.data, &device).data());
        tensors.push_back({block.name, block.type, block.shape, dense_strides(block.shape), kept_by_the_request});
    }
    return tensors;
}

}  // namespace

/// The host memory of one request. It takes the spares that came with the request before it asks for more.
class RequestMemory {
public:
    RequestMemory(const message::Run& run, Device& device)
        : take([this, &device, operation = run.operation](std::uint64_t bytes, Purpose purpose) {
              if (bytes > 0 && used.size() < most_spares) used.push_back({{0, 0, bytes}, purpose});
              const std::optional<Span> spare = take_spare(bytes, purpose);
              return spare ? HostBuffer{front::bytes_of(*spare, &device), *spare}
                           : front::lease(operation, bytes, purpose, &device);
          }),
          spares_(run.spares) {}
    RequestMemory(const RequestMemory&) = delete;
    RequestMemory& operator=(const RequestMemory&) = delete;

    HostMemory take;
    std::vector<message::Allocation> used;

private:
    static constexpr std::size_t most_spares = 8;

    /// They are in the order in which the last request took them.
    std::optional<Span> take_spare(std::uint64_t bytes, Purpose purpose) {
        const auto fits = [&](const message::Allocation& spare) {
            return spare.purpose == purpose && bytes > 0 && bytes <= spare.span.length;
        };
        const auto found = std::find_if(spares_.begin(), spares_.end(), fits);
        if (found == spares_.end()) return std::nullopt;
        const Span span{found->span.buffer, found->span.offset, bytes};
        spares_.erase(found);
        return span;
    }

    std::vector<message::Allocation> spares_;
};

ServedModel::ServedModel(const message::Open& open) { start(open); }

std::string ServedModel::inspect(const message::Open& open) {
    ServedModel model;
    model.pipeline_.inspecting = true;
    try {
        model.start(open);
    } catch (...) {
        model.pipeline_.problem = current_error();
    }
    return describe(model.pipeline_);
}

void ServedModel::start(const message::Open& open) {
    const std::shared_ptr<void> opening = immortal<OpenCounter>().begin();
    try {
        add_lane(&open);
        while (threads_.size() < pipeline_.lanes()) add_lane(nullptr);
    } catch (...) {
        stop();
        for (LoadedModel& model : pipeline_.models) model.unload();
        throw;
    }
    front::log(SCONCE_LOG_INFO, cat(pipeline_.name, " runs on ", pipeline_.device().name(), " in ",
                                    precision_name(pipeline_.models[0]), ": ", pipeline_.models[0].device_reason));
}

ServedModel::~ServedModel() { stop(); }

void ServedModel::add_lane(const message::Open* open) {
    std::promise<void> warm;
    std::future<void> warmed = warm.get_future();
    std::promise<void> end;
    ended_.push_back(end.get_future());
    threads_.emplace_back(
        [this, open, &slot = slots_.emplace_back(), warm = std::move(warm), end = std::move(end)]() mutable {
            end.set_value_at_thread_exit();
            run_lane(open, slot, std::move(warm));
        });
    warmed.get();
}

void ServedModel::run_lane(const message::Open* open, LaneSlot& slot, std::promise<void> warm) {
    os::prepare_thread("sconce-lane");
    const Priority priority = (open != nullptr ? open->settings : pipeline_.settings).priority;
    os::set_thread_priority(priority);
    try {
        slot.lane.emplace(
            pipeline_, open != nullptr ? prepare_pipeline(*open, pipeline_) : pipeline_.device().make_stream(priority));
        for (std::size_t i = 0; i < pipeline_.models.size(); ++i)
            pipeline_.in_stage(i, [&] { warm_up(slot.lane->runner(i), pipeline_.models[i]); });
    } catch (...) {
        warm.set_exception(std::make_exception_ptr(explain_failure(pipeline_)));
        slot.lane.reset();
        return;
    }
    warm.set_value();
    const std::chrono::microseconds delay(pipeline_.settings.batch_delay_us);
    for (;;) {
        keep_warm(slot);
        const std::vector<QueuedRun> batch = queue_.pop(pipeline_.shared_batch(), delay);
        if (batch.empty()) break;
        std::unique_lock busy(slot.busy);
        const std::vector<message::Finished> outcomes = serve(*slot.lane, batch);
        busy.unlock();
        for (const message::Finished& finished : outcomes) report(finished);
    }
    const std::lock_guard busy(slot.busy);
    slot.lane.reset();
}

void ServedModel::keep_warm(LaneSlot& slot) try {
    const std::chrono::microseconds period(pipeline_.settings.keep_warm_us);
    while (period.count() > 0 && !queue_.wait_for_request(period)) {
        const std::lock_guard busy(slot.busy);
        slot.lane->stay_awake();
    }
} catch (...) {
    // The next frame meets the same fault, and has someone to tell.
}

std::vector<message::Finished> ServedModel::serve(Lane& lane, std::span<const QueuedRun> batch) {
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t before = immortal<OpenCounter>().ended();
    std::vector<message::Finished> outcomes;
    try {
        front::begin_request(batch[0].run.operation);
        std::deque<RequestMemory> memories;
        for (const QueuedRun& request : batch) memories.emplace_back(request.run, pipeline_.device());
        std::vector<ResultBlock> results = run(lane, batch, memories);
        auto next = results.begin();
        for (const QueuedRun& request : batch) {
            const auto end = batch.size() == 1 ? results.end() : next + std::ssize(request.run.frames);
            outcomes.push_back(
                {{}, request.run.operation, SCONCE_OK, "", {std::move_iterator(next), std::move_iterator(end)}});
            next = end;
            outcomes.back().used = std::move(memories[outcomes.size() - 1].used);
            if (request.run.asks_for_rows)
                outcomes.back().rows_read =
                    rows_to_stage(request.run.frames.at(0), pipeline_.models[0].recipe.input.value());
            for (ResultBlock& result : outcomes.back().results)
                result.timings.queue = std::chrono::duration<double, std::milli>(start - request.queued).count();
        }
        return outcomes;
    } catch (...) {
        const Error error = explain_failure(pipeline_);
        // A model that is being loaded may have taken the room, and then gives it back or fails.
        // But a network that keeps state must not see a frame twice.
        const bool has_memory = std::any_of(pipeline_.models.begin(), pipeline_.models.end(),
                                            [](const LoadedModel& model) { return model.facts.has_memory(); });
        if (batch.size() == 1 && (error.status() != SCONCE_ERROR_OUT_OF_MEMORY || has_memory ||
                                  !immortal<OpenCounter>().wait_for_any_since(before)))
            return {{{}, batch[0].run.operation, error.status(), error.what(), {}}};
    }
    outcomes.clear();
    for (const QueuedRun& request : batch) outcomes.push_back(std::move(serve(lane, {&request, 1}).at(0)));
    return outcomes;
}

std::vector<ResultBlock> ServedModel::run(Lane& lane, std::span<const QueuedRun> batch,
                                          const std::deque<RequestMemory>& memories) {
    Device& device = pipeline_.device();
    std::vector<FrameRequest> requests;
    for (std::size_t i = 0; i < batch.size(); ++i) {
        for (const FrameBlock& block : batch[i].run.frames)
            requests.push_back({front::frame_of(block, &device), &memories[i].take, staging_of(block)});
    }
    const message::Run& first = batch[0].run;
    if (first.self_check) {
        check_again(pipeline_, lane.stream());
        return {};
    }
    if (first.web) return {lane.run(requests.at(0), *first.web)};
    if (!requests.empty()) return lane.run(requests, first.extras);
    std::vector<ResultBlock> results{lane.run(tensors_of(first.tensors, device), memories[0].take)};
    results[0].tag = first.tag;
    return results;
}

bool ServedModel::withdraw(const message::Withdraw& request) {
    if (!queue_.withdraw(request.operation)) return false;
    report({{}, request.operation, request.status, request.error, {}});
    return true;
}

DeviceUsage ServedModel::usage() const try { return pipeline_.device().usage(); } catch (...) {
    throw explain_failure(pipeline_);
}

void ServedModel::trim() {
    for (LaneSlot& slot : slots_) {
        const std::unique_lock idle(slot.busy, std::try_to_lock);
        if (idle && slot.lane) slot.lane->reset_buffers();
    }
    pipeline_.device().trim();
    os::return_free_memory();
}

void ServedModel::stop() {
    for (const QueuedRun& request : queue_.close())
        report({{}, request.run.operation, SCONCE_ERROR_CANCELLED, "the model was released", {}});
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
}

void ServedModel::halt(std::chrono::steady_clock::time_point deadline) {
    queue_.close();
    for (const std::future<void>& ended : ended_) ended.wait_until(deadline);
}

}  // namespace sconce
