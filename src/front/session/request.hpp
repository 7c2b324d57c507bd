#pragma once

#include <functional>

#include "log/callback_thread.hpp"
#include "recorder/frame_recorder.hpp"
#include "rules/judge.hpp"
#include "session/scheduler.hpp"

namespace sconce {

/// The name that the frame gives its camera, or "". Fails for one that is too long, or not UTF-8.
std::string camera_of(const sconce_frame& frame);

/// What the host asked for and what it gets. A request ends for the host exactly once, and at once if it is cancelled
/// or late. It keeps its buffers and its place in the queue until the engine has let go of it too.
class InferenceRequest final : public Job {
public:
    using Results = std::vector<std::shared_ptr<Result>>;

    /// Runs on the callback thread, with either an error or a result.
    using Callback = std::function<void(const Error* error, const std::shared_ptr<Result>& result)>;

    /// `recorder` is null unless failed frames are saved.
    InferenceRequest(std::shared_ptr<BufferPool> pool, std::shared_ptr<Scheduler> scheduler,
                     std::shared_ptr<FrameRecorder> recorder, std::vector<std::uint64_t> tags);

    // Before submit(): the host's flags and deadline, with a callback that may be empty; the web that it is a part of.
    void set_terms(const sconce_submission& submission, Callback callback);
    void set_web(std::shared_ptr<rules::WebTally> web) { web_ = std::move(web); }

    /// Takes the product in force, waits for a place, and lets `fill` stage the inputs. If this fails there is no
    /// callback.
    void submit(const std::function<void(message::Run&)>& fill);

    /// For `fill`: stages a frame and its reference, in place if they lie in `home` or in a lent buffer.
    void add_frame(const sconce_frame& given, const Slice& home = {});

    const std::vector<FrameBlock>& frames() const { return run_.frames; }

    /// Throws the request's own error, or SCONCE_ERROR_TIMEOUT.
    Results wait(std::uint64_t timeout_us);

    /// Submits a request that no one else waits for, and waits. Its results then go as soon as the host releases them,
    /// not when the lane that finished it lets go.
    Results run(const std::function<void(message::Run&)>& fill);

    void cancel();

    void finished(message::Finished&& finished) override;
    void failed(const Error& error) noexcept override;
    void progressed() noexcept override { scheduler_->progressed(*this); }

    /// Whether the calling thread is inside a completion callback.
    static bool is_in_callback();

    /// "tag 7: " and the text. A tag of zero is left out.
    static std::string tagged(const std::vector<std::uint64_t>& tags, const std::string& text);

private:
    /// What a result keeps of its frame, and the engine has no need of.
    struct Origin {
        Fingerprint fingerprint;
        PixelSize pixel_size;
        std::string camera;
    };

    /// From the engine's message until the request ends with it.
    struct EngineReply {
        std::optional<Error> error;
        Results results;
        std::vector<FrameRecorder::Reservation> failures;
    };

    FrameBlock stage_frame(const sconce_frame& given, const Frame& checked, const Slice& home);
    FrameBlock copy_frame(const sconce_frame& given, const Frame& checked);
    void read_reply(message::Finished& finished);
    bool is_heavy() const;

    /// Copies the frames that are to be saved, while the request still has them.
    void copy_failures();

    std::optional<Error> conclude() noexcept override;
    void let_go() noexcept override;
    Delivery end(const Error* error, bool concluded) noexcept override;
    void call_back();

    std::shared_ptr<Scheduler> scheduler_;
    std::shared_ptr<FrameRecorder> recorder_;
    Callback callback_;
    CallbackThread::Tasks callback_task_;
    std::shared_ptr<rules::WebTally> web_;
    std::vector<Origin> origins_;
    std::size_t most_rules_ = 0;                       ///< That judge any one of its frames.
    std::vector<std::optional<FailedFrame>> to_save_;  ///< Only for save_failed. Empty where memory ran out.
    EngineReply reply_;
    std::optional<RowsRead::Kind> asked_rows_;  ///< The first frame's kind, if the engine is asked what it reads of it.
    bool caller_waits_ = false;
    std::optional<FrameCopy> late_copy_;  ///< It runs once the request is on its way, beside the upload.

    std::mutex mutex_;
    std::condition_variable ended_;
    bool is_over_ = false;  ///< Once it is set, the next three no longer change.
    std::optional<Error> error_;
    Results results_;
    std::uint64_t result_bytes_ = 0;
};

}  // namespace sconce
