#pragma once

#include <functional>

#include "base/error.hpp"
#include "line/judge.hpp"
#include "model.hpp"

namespace sconce {

/// A request ends for the host exactly once, and at once if it is cancelled or late. It keeps its buffers and its
/// place in the queue until the engine has let go of it too.
class Request final : public Ticket, public Handled {
public:
    static constexpr const char* kind_name = "request";
    const char* kind() const override { return kind_name; }

    using Results = std::vector<std::shared_ptr<Result>>;

    Request(const std::shared_ptr<Model>& model, std::vector<std::uint64_t> tags, const sconce_submission& submission);

    /// Waits for a place, lets `fill` stage the inputs, and sends them. If this fails there is no callback.
    void submit(const std::function<void(message::Run&)>& fill);

    /// For `fill`: adds a frame that the ticket holds as `staged`, and lets save_failed have it.
    void add_frame(message::Run& run, const sconce_frame& given, FrameBlock staged);

    /// For a web, before submit(): what to add to each item's row, so that the rules see the web's own.
    void count_rows_from(std::uint64_t first_row, std::shared_ptr<line::WebCounts> counts = nullptr) {
        first_row_ = first_row;
        web_counts_ = std::move(counts);
    }

    /// After submit(): those that judge it, or null.
    std::shared_ptr<const line::Rules> rules() const { return rules_; }

    /// Throws the request's own error, or SCONCE_ERROR_TIMEOUT.
    Results wait(std::uint64_t timeout_us);

    /// For a request that no one else waits for. Its results then go as soon as the host releases them, not when the
    /// lane that finished it lets go.
    Results wait_and_take();

    void cancel();
    void expire();
    bool drop_if_waiting();
    void finished(message::Finished&& finished) override;

    /// Returns when the callbacks of all requests that have ended have returned.
    static void wait_for_callbacks();

    /// "tag 7: " and the text. A tag of zero is left out.
    static std::string tagged(const std::vector<std::uint64_t>& tags, const std::string& text);

private:
    /// What a result must say of itself.
    struct Asked {
        std::uint64_t tag;
        line::Inspected frame;
    };

    std::shared_ptr<Request> self() { return std::static_pointer_cast<Request>(shared_from_this()); }
    bool withdraw(const Error& error, bool wait);
    void give_up(const Error& error);

    /// Returns the token that holds a swap back, so that no later request ends before this one.
    std::shared_ptr<void> retire();

    using Failures = std::vector<line::FailedFrames::Entry>;

    /// Copies the frames that are to be saved, while the request still has them.
    Failures copy_failures(const message::Finished& finished, const Results& results);

    /// `failures` are saved only if this is what ends it, since after that a lent buffer is the host's to write in.
    void end(sconce_status status, const std::string& error, Results results = {}, Failures failures = {});
    void call_back();

    std::shared_ptr<Model> model_;
    std::vector<Asked> asked_;
    std::vector<std::optional<line::HeldFrame>> frames_;  ///< Only for save_failed. Empty where memory ran out.
    std::uint64_t first_row_ = 0;
    std::shared_ptr<line::WebCounts> web_counts_;
    std::vector<std::uint64_t> tags_;
    sconce_submission submission_;
    Clock::time_point started_ = Clock::now();
    std::optional<Clock::time_point> deadline_;

    std::mutex mutex_;
    std::condition_variable ended_;
    std::shared_ptr<Generation> generation_;    ///< It no longer changes once the request is sent.
    std::shared_ptr<const line::Rules> rules_;  ///< Nor do they.
    std::shared_ptr<void> use_;
    std::optional<sconce_status> status_;  ///< Once it is set, it and the next two no longer change.
    std::string error_;
    Results results_;
};

}  // namespace sconce
