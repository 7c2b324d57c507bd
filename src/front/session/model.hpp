#pragma once

#include <atomic>

#include "recorder/failed_frames.hpp"
#include "rules/rulebook.hpp"
#include "session/scheduler.hpp"

namespace sconce {

/// What a model handle stands for: a scheduler, host buffers, and the product that they serve for now.
class Model final : public Handled {
public:
    static constexpr const char* kind_name = "model";
    const char* kind() const override { return kind_name; }

    using Read = std::function<Source(const Options&)>;

    Model(const Options& options, const Read& read);
    ~Model() override { Model::released(); }
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    /// `changes` is an options string, and `rules` is JSON or null. If this fails, nothing has changed.
    void replace(std::string_view changes, const char* rules, const Read& read);

    std::shared_ptr<ModelVersion> version() { return scheduler_->product().version; }

    /// As sconce_set_rules. Returns their revision.
    std::uint64_t set_rules(const char* json);

    /// Null if there are none.
    std::shared_ptr<const line::Rules> rules() { return scheduler_->product().rules; }

    /// Null unless failed frames are saved.
    const std::shared_ptr<line::FailedFrames>& failed_frames() const { return failed_frames_; }

    /// Fails once the model is released.
    std::shared_ptr<Engine> engine();

    const std::shared_ptr<BufferPool>& pool() const { return pool_; }
    const std::shared_ptr<Scheduler>& scheduler() const { return scheduler_; }

    Slice lend(std::uint64_t size);
    void trim();
    sconce_statistics statistics();
    sconce_health health();
    void released() noexcept override;

private:
    /// Opens a model and puts it in force with its rules, or changes nothing. Returns the one that was in force.
    std::shared_ptr<ModelVersion> install(Options options, Source source);

    /// Zeros for what a worker cannot tell just now, and for the process unless that is a worker.
    EngineUsage engine_usage();

    std::shared_ptr<BufferPool> pool_;
    std::shared_ptr<Scheduler> scheduler_;
    std::shared_ptr<line::FailedFrames> failed_frames_;
    std::uint32_t earlier_restarts_ = 0;
    std::atomic<std::uint32_t> swaps_{0};

    std::mutex swapping_;
    Options options_;

    /// Held while the product changes, which holds up no request.
    std::mutex ruling_;
    line::Rulebook rulebook_;

    std::mutex mutex_;
    EngineChoice choice_;  ///< Without an engine once the model is released.
};

}  // namespace sconce
