#pragma once

#include "admission.hpp"
#include "generation.hpp"
#include "line/failed_frames.hpp"
#include "line/rulebook.hpp"

namespace sconce {

/// What a model handle stands for: a queue, host buffers, and the generation that serves them for now.
class Model final : public Handled {
public:
    static constexpr const char* kind_name = "model";
    const char* kind() const override { return kind_name; }

    using Read = std::function<Source(const Options&)>;

    Model(const Options& options, const Read& read);

    /// `changes` is an options string.
    void replace(std::string_view changes, const Read& read);

    std::shared_ptr<Generation> generation();

    /// The generation, a token that keeps a swap from closing it, and the rules that go with it.
    std::tuple<std::shared_ptr<Generation>, std::shared_ptr<void>, std::shared_ptr<const line::Rules>> use_generation();

    /// As sconce_set_rules. Returns their revision.
    std::uint64_t set_rules(const char* json);

    /// Null if there are none.
    std::shared_ptr<const line::Rules> rules();

    /// Null unless failed frames are saved.
    line::FailedFrames* failed_frames() const { return failed_frames_.get(); }

    /// Fails once the model is released.
    std::shared_ptr<Engine> engine();

    const std::shared_ptr<BufferPool>& pool() const { return pool_; }
    Admission& admission() { return admission_; }

    Slice lend(std::uint64_t size);
    void trim();
    sconce_statistics statistics();
    sconce_health health();
    void released() override;

private:
    /// Zeros for what a worker cannot tell just now, and for the process unless that is a worker.
    EngineUsage engine_usage();
    sconce_statistics statistics(const EngineUsage& engine, const ProcessUsage& host);

    std::shared_ptr<BufferPool> pool_;
    Admission admission_;
    std::uint32_t earlier_restarts_ = 0;
    std::unique_ptr<line::FailedFrames> failed_frames_;

    std::mutex swapping_;
    Options options_;

    /// Held while rules are read, which holds up no request. Changing rulebook_ takes mutex_ too.
    std::mutex ruling_;
    line::Rulebook rulebook_;

    std::mutex mutex_;
    EngineChoice choice_;  ///< Without an engine once the model is released.
    std::shared_ptr<Generation> generation_;
    std::uint32_t swaps_ = 0;
};

}  // namespace sconce
