#pragma once

#include <functional>

#include "log/callback_thread.hpp"
#include "rules/judge.hpp"
#include "session/model.hpp"

namespace sconce {

/// What the host asked for and what it gets. A request ends for the host exactly once, and at once if it is cancelled
/// or late. It keeps its buffers and its place in the queue until the engine has let go of it too.
class Request final : public Job, public Handled {
public:
    static constexpr const char* kind_name = "request";
    const char* kind() const override { return kind_name; }

    using Results = std::vector<std::shared_ptr<Result>>;

    Request(const std::shared_ptr<Model>& model, std::vector<std::uint64_t> tags, const sconce_submission& submission);

    /// Takes the product in force, waits for a place, and lets `fill` stage the inputs. If this fails there is no
    /// callback.
    void submit(const std::function<void(message::Run&)>& fill);

    /// For `fill`: adds a frame that the operation holds as `staged`, and lets save_failed have it.
    void add_frame(message::Run& run, const sconce_frame& given, FrameBlock staged);

    /// For a web, before submit(): what to add to each item's row, so that the rules see the web's own.
    void count_rows_from(std::uint64_t first_row, std::shared_ptr<line::WebCounts> counts = nullptr) {
        first_row_ = first_row;
        web_counts_ = std::move(counts);
    }

    /// From `fill` on: those that judge it, or null.
    std::shared_ptr<const line::Rules> rules() const { return product().rules; }

    /// Throws the request's own error, or SCONCE_ERROR_TIMEOUT.
    Results wait(std::uint64_t timeout_us);

    /// For a request that no one else waits for. Its results then go as soon as the host releases them, not when the
    /// lane that finished it lets go.
    Results wait_and_take();

    void cancel();

    void finished(message::Finished&& finished) override;
    void failed(const Error& error) noexcept override;
    void progressed() noexcept override { scheduler_->progressed(*this); }

    /// Whether the calling thread is inside a completion callback.
    static bool is_in_callback();

    /// "tag 7: " and the text. A tag of zero is left out.
    static std::string tagged(const std::vector<std::uint64_t>& tags, const std::string& text);

private:
    /// What a result must say of itself.
    struct Asked {
        std::uint64_t tag;
        line::Inspected frame;
    };

    /// From the engine's message until the request ends with it.
    struct Answer {
        std::optional<Error> error;
        Results results;
        std::vector<line::FailedFrames::Entry> failures;
    };

    void read_answer(message::Finished& finished);
    bool is_heavy() const;

    /// Copies the frames that are to be saved, while the request still has them.
    void copy_failures();

    std::optional<Error> conclude() noexcept override;
    void let_go() noexcept override;
    Delivery end(const Error* error, bool concluded) noexcept override;
    void call_back();

    std::shared_ptr<Scheduler> scheduler_;
    std::shared_ptr<line::FailedFrames> failed_frames_;
    std::vector<std::uint64_t> tags_;
    sconce_submission submission_;
    CallbackThread::Tasks callback_;
    std::uint64_t first_row_ = 0;
    std::shared_ptr<line::WebCounts> web_counts_;
    std::vector<Asked> asked_;
    std::vector<std::optional<line::HeldFrame>> frames_;  ///< Only for save_failed. Empty where memory ran out.
    Answer answer_;

    std::mutex mutex_;
    std::condition_variable ended_;
    bool is_over_ = false;  ///< Once it is set, the next three no longer change.
    std::optional<Error> error_;
    Results results_;
    std::uint64_t result_bytes_ = 0;
};

}  // namespace sconce
