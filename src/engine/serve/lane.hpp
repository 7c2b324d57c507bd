#pragma once

#include <deque>

#include "execute/runner.hpp"
#include "pipeline/pipeline.hpp"

namespace sconce {

/// A frame, and the request that it belongs to.
struct FrameRequest {
    Frame frame;
    const HostMemory* memory;
    Staging staging;
};

/// A stream, and a runner on it for each network. One thread makes it, uses it and destroys it.
class Lane {
public:
    Lane(const Pipeline& pipeline, std::unique_ptr<Stream> stream);

    Stream& stream() { return *stream_; }
    Runner& runner(std::size_t stage) { return runners_[stage]; }

    /// Every run ends with the stream idle, even one that fails, so that the host's buffers are free again.
    std::vector<ResultBlock> run(std::span<const FrameRequest> requests, Extras extras);
    ResultBlock run(const FrameRequest& strip, const WebBlock& web);

    /// `inputs` are dense and on the host.
    ResultBlock run(const Tensors& inputs, const HostMemory& memory);

    /// A little work, which keeps the thread and the GPU from falling asleep.
    void stay_awake();

    /// Frees all that grew with the frames. Any thread may call it between two runs.
    void reset_buffers();

private:
    ResultBlock result_of(Outcome&& outcome, const Frame& frame) const;
    void settle_after_error();

    const Pipeline& pipeline_;
    std::unique_ptr<Stream> stream_;
    std::deque<Runner> runners_;
    Scratch frame_, keep_warm_;
};

}  // namespace sconce
