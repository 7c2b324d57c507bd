#include "request.hpp"

#include <atomic>
#include <utility>

#include "base/immortal.hpp"
#include "callback_thread.hpp"
#include "deadlines.hpp"
#include "line/judge.hpp"
#include "log.hpp"

namespace sconce {
namespace {

constexpr const char* late = "the deadline passed";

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
    : Ticket(model->pool()),
      model_(model),
      tags_(std::move(tags)),
      submission_(submission),
      generation_(model->generation()) {
    if (submission.deadline_us != 0) deadline_ = time_after(started_, submission.deadline_us);
    // Threads start here, where failing to start one can still be reported.
    if (deadline_) immortal<Deadlines>();
    if (submission.callback != nullptr) immortal<Completions>();
}

std::string Request::tagged(const std::vector<std::uint64_t>& tags, const std::string& text) {
    constexpr std::size_t most = 16;
    if (std::all_of(tags.begin(), tags.end(), [](std::uint64_t tag) { return tag == 0; })) return text;
    return cat(tags.size() == 1 ? "tag " : "tags ", join(std::span(tags).first(std::min(tags.size(), most))),
               tags.size() > most ? ", ...: " : ": ", text);
}

void Request::submit(const std::function<void(message::Run&)>& fill) {
    try {
        model_->admission().enter(self(), deadline_);
        message::Run run;
        run.extras = {(submission_.flags & SCONCE_SUBMIT_PROFILE) != 0,
                      (submission_.flags & SCONCE_SUBMIT_KEEP_INPUT) != 0};
        fill(run);
        for (const FrameBlock& frame : run.frames)
            asked_.push_back({frame.tag,
                              {frame.format, frame.width, frame.height, frame.roi, run.web.has_value(), first_row_,
                               run.web ? run.web->top : 0, web_counts_}});
        if (run.frames.empty() && !run.self_check) asked_.push_back({run.tag, {}});
        {
            const std::lock_guard lock(mutex_);
            std::tie(generation_, use_, rules_) = model_->use_generation();
        }
        generation_->run(self(), std::move(run));
    } catch (...) {
        const Error error = current_error();
        submission_.callback = nullptr;
        retire();
        end(error.status(), error.what());
        throw Error(error.status(), error_);
    }
    const std::lock_guard lock(mutex_);
    if (deadline_ && !status_) immortal<Deadlines>().add(*deadline_, self());
}

void Request::add_frame(message::Run& run, const sconce_frame& given, FrameBlock staged) {
    if (model_->failed_frames() != nullptr) {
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
    const auto has_ended = [&] { return status_.has_value(); };
    if (const auto until = time_after(Clock::now(), timeout_us)) {
        ended_.wait_until(lock, *until, has_ended);
    } else {
        ended_.wait(lock, has_ended);
    }
    if (!status_) fail(SCONCE_ERROR_TIMEOUT, tagged(tags_, "the request has not ended yet"));
    if (*status_ != SCONCE_OK) throw Error(*status_, error_);
    return results_;
}

Request::Results Request::wait_and_take() {
    wait(SCONCE_WAIT_FOREVER);
    return std::exchange(results_, {});
}

bool Request::withdraw(const Error& error, bool wait) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Generation> generation = use_.use_count() > 0 ? generation_ : nullptr;
    lock.unlock();
    return generation && generation->withdraw(id(), error, wait);
}

void Request::give_up(const Error& error) {
    withdraw(error, false);
    end(error.status(), error.what());
}

void Request::cancel() { give_up({SCONCE_ERROR_CANCELLED, "the request was cancelled"}); }

void Request::expire() { give_up({SCONCE_ERROR_EXPIRED, late}); }

bool Request::drop_if_waiting() {
    return withdraw({SCONCE_ERROR_DROPPED, "dropped from a full queue for a newer request"}, true);
}

void Request::finished(message::Finished&& finished) {
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<double, std::milli> total = now - started_;
    const auto is_for = [](const ResultBlock& block, const Asked& asked) {
        return block.tag == asked.tag && block.width == asked.frame.width && block.height == asked.frame.height;
    };
    if (finished.status != SCONCE_OK) {
        finished.results.clear();
    } else if (!std::equal(finished.results.begin(), finished.results.end(), asked_.begin(), asked_.end(), is_for)) {
        fail(SCONCE_ERROR_INTERNAL, "the engine's results are not for the frames of request ", id());
    }
    Results results;
    for (ResultBlock& block : finished.results) {
        Result& result = *results.emplace_back(
            std::make_shared<Result>(std::move(block), *this, generation_->identity(), total.count()));
        if (first_row_ != 0) result.move_down(first_row_);
        const bool is_of_tensors = result.block.width == 0 && !result.block.web;
        if (rules_ && !is_of_tensors)
            result.judgement = line::judge(*rules_, result.block, asked_[results.size() - 1].frame);
    }
    const bool is_late = deadline_ && now > *deadline_;
    Failures failures = is_late ? Failures() : copy_failures(finished, results);
    // First, so that the woken caller's next frame finds its buffers and its place free.
    const std::shared_ptr<void> until_it_has_ended = retire();
    if (is_late) return end(SCONCE_ERROR_EXPIRED, late);
    end(finished.status, finished.error, std::move(results), std::move(failures));
}

Request::Failures Request::copy_failures(const message::Finished& finished, const Results& results) {
    Failures failures;
    for (std::size_t i = 0; i < frames_.size(); ++i) {
        const std::shared_ptr<Result> result = results.empty() ? nullptr : results[i];
        const bool has_failed = result ? result->judgement && !result->judgement->reasons.empty()
                                       : may_be_the_frames_doing(finished.status);
        if (!has_failed) continue;
        line::FailedFrames& store = *model_->failed_frames();
        if (!frames_[i]) {
            store.skip(asked_[i].tag, "there is no memory for a copy");
        } else if (auto entry = store.reserve(
                       {*frames_[i], generation_->identity(), rules_, result, finished.status, finished.error})) {
            failures.push_back(std::move(entry));
        }
    }
    return failures;
}

std::shared_ptr<void> Request::retire() {
    frames_.clear();
    drop_buffers();
    model_->admission().leave(*this);
    const std::lock_guard lock(mutex_);
    return std::move(use_);
}

void Request::end(sconce_status status, const std::string& error, Results results, Failures failures) {
    {
        const std::lock_guard lock(mutex_);
        if (status_) return;
        status_ = status;
        error_ = status == SCONCE_OK ? "" : tagged(tags_, error);
        results_ = std::move(results);
        if (log::wants(log_level(status))) {
            log::write(log_level(status),
                       cat(generation_->identity()->name, ": ", status == SCONCE_OK ? tagged(tags_, "done") : error_));
        }
        if (deadline_) immortal<Deadlines>().remove(*deadline_, *this);
        // Handed on before it is counted, so that a model that sees no request in flight can wait for the rest.
        for (line::FailedFrames::Entry& failure : failures) model_->failed_frames()->save(std::move(failure));
        if (submission_.callback != nullptr) immortal<Completions>().post([request = self()] { request->call_back(); });
        model_->admission().ended(status, results_.empty() ? std::nullopt : std::optional(results_[0]->total_ms));
    }
    ended_.notify_all();
}

void Request::call_back() {
    std::unique_lock lock(mutex_);
    const sconce_status status = status_.value();
    lock.unlock();
    auto* result = status == SCONCE_OK ? static_cast<sconce_result>(handles::add(results_.at(0))) : nullptr;
    submission_.callback(submission_.user, tags_[0], status, result, error_.c_str());
}

void Request::wait_for_callbacks() {
    if (has_completions) immortal<Completions>().call([] {});
}

}  // namespace sconce
