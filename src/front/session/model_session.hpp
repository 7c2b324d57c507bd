#pragma once

#include <atomic>

#include "rules/rulebook.hpp"
#include "session/request.hpp"

namespace sconce {

/// What a model handle stands for: a scheduler, host buffers, and the product that they serve for now.
class ModelSession {
public:
    using Read = std::function<StagedModel(const Options&)>;

    ModelSession(const Options& options, const Read& read);
    ~ModelSession() { close(); }
    ModelSession(const ModelSession&) = delete;
    ModelSession& operator=(const ModelSession&) = delete;

    /// `changes` is an options string, and `rules` is JSON or null. If this fails, nothing has changed.
    void replace(std::string_view changes, const char* rules, const Read& read);

    Product product() { return scheduler_->product(); }
    std::shared_ptr<ModelVersion> version() { return product().version; }

    /// As sconce_set_rules. Returns their revision.
    std::uint64_t set_rules(const char* json);

    std::shared_ptr<InferenceRequest> new_request(std::vector<std::uint64_t> tags);

    // Each is one request, and waits for it. Its arguments have been checked.
    InferenceRequest::Results run(std::span<const sconce_frame> frames);
    std::shared_ptr<Result> run_encoded(std::span<const std::byte> file, std::uint32_t flags, std::uint64_t tag);
    std::shared_ptr<Result> run_tensors(std::span<const sconce_tensor> tensors, std::uint64_t tag);
    void self_check();

    /// As sconce_drain.
    void drain(std::uint64_t timeout_us);

    Slice lend(std::uint64_t size);
    void trim();
    sconce_statistics statistics();
    sconce_health health();

    /// As sconce_release.
    void close() noexcept;

private:
    /// Fails once the model is released.
    std::shared_ptr<Transport> transport();

    /// Opens a model and puts it in force with its rules, or changes nothing. Returns the one that was in force.
    std::shared_ptr<ModelVersion> install(Options options, StagedModel source);

    /// Zeros for what a worker cannot tell just now, and for the process unless that is a worker.
    EngineUsage engine_usage();

    std::shared_ptr<BufferPool> pool_;
    std::shared_ptr<Scheduler> scheduler_;
    std::shared_ptr<FrameRecorder> recorder_;  ///< Null unless failed frames are saved.
    std::uint32_t earlier_restarts_ = 0;
    std::atomic<std::uint32_t> swaps_{0};

    std::mutex swapping_;
    Options options_;

    /// Held while the product changes, which holds up no request.
    std::mutex product_mutex_;
    rules::Rulebook rulebook_;

    std::mutex mutex_;
    TransportChoice choice_;  ///< Without a transport once the model is released.
};

}  // namespace sconce
