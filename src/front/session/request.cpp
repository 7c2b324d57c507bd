#include "session/request.hpp"

#include <atomic>
#include <utility>

#include "base/immortal.hpp"
#include "log/log.hpp"

namespace sconce {
namespace {

std::atomic<bool> has_completions{false};

struct Completions : CallbackThread {
    Completions() : CallbackThread("sconce-callback") { has_completions = true; }
};

std::int32_t log_level(sconce_status status) {
    if (status == SCONCE_OK || status == SCONCE_ERROR_CANCELLED) return SCONCE_LOG_DEBUG;
    const bool by_policy =
        status == SCONCE_ERROR_QUEUE_FULL || status == SCONCE_ERROR_DROPPED || status == SCONCE_ERROR_EXPIRED;
    return by_policy ? SCONCE_LOG_WARNING : SCONCE_LOG_ERROR;
}

/// Whether the frame itself may be what went wrong.
bool may_be_the_frames_doing(sconce_status status) {
    return status == SCONCE_ERROR_INFERENCE || status == SCONCE_ERROR_DEVICE_LOST ||
           status == SCONCE_ERROR_WORKER_CRASHED || status == SCONCE_ERROR_WORKER_HUNG;
}

}  // namespace

Request::Request(const std::shared_ptr<Model>& model, std::vector<std::uint64_t> tags,
                 const sconce_submission& submission)
    : Job(model->pool()),
      scheduler_(model->scheduler()),
      failed_frames_(model->failed_frames()),
      tags_(std::move(tags)),
      submission_(submission) {
    if (submission.deadline_us != 0) deadline_ = time_after(started_, submission.deadline_us);
    may_use_backlog_ = (submission.flags & SCONCE_SUBMIT_BACKLOG) != 0;
    has_callback_ = submission.callback != nullptr;
    is_from_callback_ = is_in_callback();
    run_.extras = {(submission.flags & SCONCE_SUBMIT_PROFILE) != 0, (submission.flags & SCONCE_SUBMIT_KEEP_INPUT) != 0};
}

bool Request::is_in_callback() { return has_completions && immortal<Completions>().is_current(); }

std::string Request::tagged(const std::vector<std::uint64_t>& tags, const std::string& text) {
    constexpr std::size_t most = 16;
    if (std::all_of(tags.begin(), tags.end(), [](std::uint64_t tag) { return tag == 0; })) return text;
    return cat(tags.size() == 1 ? "tag " : "tags ", join(std::span(tags).first(std::min(tags.size(), most))),
               tags.size() > most ? ", ...: " : ": ", text);
}

void Request::submit(const std::function<void(message::Run&)>& fill) {
    const auto self = std::static_pointer_cast<Request>(shared_from_this());
    try {
        // The callback's thread and task are made here, where failing to make them can still be reported.
        if (has_callback_) {
            immortal<Completions>();
            callback_.emplace_back([self] { self->call_back(); });
        }
        scheduler_->submit(self, [this, &fill] {
            fill(run_);
            for (const FrameBlock& frame : run_.frames) {
                asked_.push_back({frame.tag,
                                  {frame.format, frame.width, frame.height, frame.roi, run_.web.has_value(), first_row_,
                                   run_.web ? run_.web->top : 0, web_counts_}});
            }
            if (run_.frames.empty() && !run_.self_check) asked_.push_back({run_.tag, {}});
        });
    } catch (...) {
        callback_.clear();
        if (error_) fail(error_->status(), error_->what());
        throw;
    }
}

void Request::add_frame(message::Run& run, const sconce_frame& given, FrameBlock staged) {
    if (product().version->opened().assumes_16_bits && has_unknown_bits(given))
        staged.significant_bits = SCONCE_BITS_UNKNOWN;
    if (failed_frames_) {
        std::optional<line::HeldFrame>& held = frames_.emplace_back();
        try {
            held = line::HeldFrame::with(*this, given, staged);
        } catch (const std::bad_alloc&) {
            // The frame still runs, and is counted as skipped if it fails.
        }
    }
    run.frames.push_back(std::move(staged));
}

Request::Results Request::wait(std::uint64_t timeout_us) {
    std::unique_lock lock(mutex_);
    const auto has_ended = [&] { return is_over_; };
    if (const auto until = time_after(Clock::now(), timeout_us)) {
        ended_.wait_until(lock, *until, has_ended);
    } else {
        ended_.wait(lock, has_ended);
    }
    if (!is_over_) fail(SCONCE_ERROR_TIMEOUT, tagged(tags_, "the request has not ended yet"));
    if (error_) fail(error_->status(), error_->what());
    return results_;
}

Request::Results Request::wait_and_take() {
    wait(SCONCE_WAIT_FOREVER);
    return std::exchange(results_, {});
}

void Request::cancel() { scheduler_->give_up(*this, make_error(SCONCE_ERROR_CANCELLED, "the request was cancelled")); }

void Request::finished(message::Finished&& finished) {
    try {
        read_answer(finished);
    } catch (const std::bad_alloc&) {
        return failed(out_of_memory());
    }
    scheduler_->answered(*this, is_heavy());
}

void Request::failed(const Error& error) noexcept {
    answer_.error = error;
    answer_.results.clear();
    scheduler_->answered(*this, is_heavy());
}

void Request::read_answer(message::Finished& finished) {
    if (finished.status != SCONCE_OK) {
        answer_.error.emplace(finished.status, finished.error);
        return;
    }
    const auto is_for = [](const ResultBlock& block, const Asked& asked) {
        return block.tag == asked.tag && block.width == asked.frame.width && block.height == asked.frame.height;
    };
    if (!std::equal(finished.results.begin(), finished.results.end(), asked_.begin(), asked_.end(), is_for))
        fail(SCONCE_ERROR_INTERNAL, "the engine's results are not for the frames of request ", id());
    ModelVersion& version = *product().version;
    for (ResultBlock& block : finished.results)
        answer_.results.push_back(std::make_shared<Result>(std::move(block), *this, version.identity(), 0));
    version.note_used(run_, std::move(finished.used));
}

bool Request::is_heavy() const {
    // About 100 microseconds' worth, which is more than it takes to start a thread.
    constexpr std::uint64_t most_bytes = 500'000;
    std::uint64_t bytes = frames_.empty() ? 0 : held_bytes();
    const std::size_t rules = product().rules ? product().rules->fail_if.size() : 0;
    for (const std::shared_ptr<Result>& result : answer_.results) bytes += result->item_bytes() * rules;
    return bytes > most_bytes;
}

std::optional<Error> Request::conclude() noexcept try {
    for (std::size_t i = 0; i < answer_.results.size(); ++i) {
        Result& result = *answer_.results[i];
        if (first_row_ != 0) result.move_down(first_row_);
        const bool is_of_tensors = result.block.width == 0 && !result.block.web;
        if (rules() && !is_of_tensors) result.judgement = line::judge(*rules(), result.block, asked_[i].frame);
    }
    const Clock::time_point now = Clock::now();
    if (deadline_ && now > *deadline_) return deadline_passed();
    for (const std::shared_ptr<Result>& result : answer_.results)
        result->total_ms = std::chrono::duration<double, std::milli>(now - started_).count();
    copy_failures();
    return answer_.error;
} catch (...) {
    return current_error();
}

void Request::copy_failures() {
    const Error* error = answer_.error ? &*answer_.error : nullptr;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
        const std::shared_ptr<Result> result = error != nullptr ? nullptr : answer_.results[i];
        const bool has_failed = error != nullptr ? may_be_the_frames_doing(error->status())
                                                 : result->judgement && !result->judgement->reasons.empty();
        if (!has_failed) continue;
        if (!frames_[i]) {
            failed_frames_->skip(asked_[i].tag, "there is no memory for a copy");
        } else if (auto entry = failed_frames_->reserve(
                       {*frames_[i], product().version->identity(), rules(), result, answer_.error})) {
            answer_.failures.push_back(std::move(entry));
        }
    }
}

void Request::let_go() noexcept {
    frames_.clear();
    drop_buffers();
    const std::lock_guard lock(mutex_);
    if (is_over_) answer_ = {};
}

Job::Delivery Request::end(const Error* error, bool concluded) noexcept {
    // Failures are saved only if the answer is what ends it, since after that a lent buffer is the host's to write in.
    Answer answer = concluded ? std::exchange(answer_, {}) : Answer();
    for (line::FailedFrames::Entry& failure : answer.failures) failed_frames_->save(std::move(failure));
    answer.error.reset();
    if (error != nullptr) answer.results.clear();
    try {
        if (error != nullptr) answer.error.emplace(error->status(), tagged(tags_, error->what()));
        const std::int32_t level = log_level(error != nullptr ? error->status() : SCONCE_OK);
        if (log::wants(level)) {
            log::write(level, product().version->identity()->name, ": ",
                       answer.error ? answer.error->what() : tagged(tags_, "done"));
        }
    } catch (const std::bad_alloc&) {
        if (error != nullptr) answer.error = *error;
    }
    Delivery delivery;
    for (const std::shared_ptr<Result>& result : answer.results)
        delivery = {result->total_ms, delivery.bytes + result->item_bytes() + result->buffer_bytes()};
    {
        const std::lock_guard lock(mutex_);
        is_over_ = true;
        error_ = answer.error;
        results_ = std::move(answer.results);
        result_bytes_ = delivery.bytes;
    }
    ended_.notify_all();
    if (has_callback_) immortal<Completions>().post(callback_);
    return delivery;
}

void Request::call_back() {
    const Error* error = error_ ? &*error_ : nullptr;
    sconce_result result = nullptr;
    try {
        if (error == nullptr) result = static_cast<sconce_result>(handles::add(results_.front()));
    } catch (const std::bad_alloc&) {
        error = &out_of_memory();
    }
    try {
        if (!CallbackThread::process_is_exiting()) {
            submission_.callback(submission_.user, tags_[0], error != nullptr ? error->status() : SCONCE_OK, result,
                                 error != nullptr ? error->what() : "");
        }
    } catch (const std::exception&) {
        // A C++ host's callback threw. There is no one to tell.
    }
    scheduler_->callback_returned(result_bytes_);
}

}  // namespace sconce
