#pragma once

#include <future>
#include <thread>
#include <vector>

#include "serve/lane.hpp"
#include "serve/queue.hpp"

namespace sconce {

class RequestMemory;

/// An open model: its networks, its queue and a thread for each lane. Networks run on those threads and
/// no others, because cuDNN's plans and OpenMP's workers are kept for each thread.
class ServedModel {
public:
    /// Returns once every lane is warm.
    explicit ServedModel(const message::Open& open);
    ~ServedModel();
    ServedModel(const ServedModel&) = delete;
    ServedModel& operator=(const ServedModel&) = delete;

    /// The description of a model that is closed again, or that got only part of the way.
    static std::string inspect(const message::Open& open);

    const Pipeline& pipeline() const { return pipeline_; }
    void submit(message::Run run) { queue_.push(std::move(run)); }
    bool withdraw(const message::Withdraw& request);
    DeviceUsage usage() const;

    /// Frees the buffers of idle lanes, and what the device's pool holds in reserve.
    void trim();

    /// Cancels what waits, and returns when what runs has finished.
    void stop();

    /// For the end of the process: starts nothing more, and gives what runs a while to finish.
    void halt(std::chrono::steady_clock::time_point deadline);

private:
    /// Whoever holds `busy` may use the lane.
    struct LaneSlot {
        std::mutex busy;
        std::optional<Lane> lane;
    };

    ServedModel() = default;
    void start(const message::Open& open);

    /// The first lane, which gets `open`, also prepares the pipeline.
    void add_lane(const message::Open* open);
    void run_lane(const message::Open* open, LaneSlot& slot, std::promise<void> warm);
    void keep_warm(LaneSlot& slot);

    /// Gives each request its own outcome: if a shared run fails, they run again one by one.
    std::vector<message::Finished> serve(Lane& lane, std::span<const QueuedRun> batch);
    std::vector<ResultBlock> run(Lane& lane, std::span<const QueuedRun> batch,
                                 const std::deque<RequestMemory>& memories);

    Pipeline pipeline_;
    LaneQueue queue_;
    std::deque<LaneSlot> slots_;
    std::vector<std::thread> threads_;
    std::vector<std::future<void>> ended_;
};

}  // namespace sconce
