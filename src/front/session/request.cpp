#include "session/request.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/immortal.hpp"
#include "base/json.hpp"
#include "log/log.hpp"

namespace sconce {
namespace {

std::atomic<bool> has_completions{false};

struct Completions : CallbackThread {
    Completions() : CallbackThread("sconce-callback") { has_completions = true; }
};

std::int32_t log_level(sconce_status status) {
    if (status == SCONCE_OK) return SCONCE_LOG_DEBUG;
    if (status == SCONCE_ERROR_CANCELLED) return SCONCE_LOG_INFO;
    const bool by_policy =
        status == SCONCE_ERROR_QUEUE_FULL || status == SCONCE_ERROR_DROPPED || status == SCONCE_ERROR_EXPIRED;
    return by_policy ? SCONCE_LOG_WARNING : SCONCE_LOG_ERROR;
}

/// Whether the frame itself may be what went wrong.
bool may_be_caused_by_frame(sconce_status status) {
    return status == SCONCE_ERROR_INFERENCE || status == SCONCE_ERROR_DEVICE_LOST ||
           status == SCONCE_ERROR_WORKER_CRASHED || status == SCONCE_ERROR_WORKER_HUNG;
}

/// It shares the frame's region of interest, and the frame's significant bits unless it states its own.
sconce_frame reference_of(const sconce_frame& frame) {
    const sconce_frame& given = *frame.reference;
    if (given.width != frame.width || given.height != frame.height) {
        fail(SCONCE_ERROR_FRAME, "the reference is ", given.width, " x ", given.height, ", but the frame is ",
             frame.width, " x ", frame.height, ". Give a reference of the frame's size");
    }
    const bool shares_bits = given.significant_bits == 0 && pixel_format(given.pixel_format).depth == 16 &&
                             pixel_format(frame.pixel_format).depth == 16;
    sconce_frame reference{
        0,  given.pixel_format, given.width, given.height,
        {}, frame.roi,          frame.tag,   shares_bits ? frame.significant_bits : given.significant_bits};
    std::ranges::copy(given.planes, std::begin(reference.planes));
    return reference;
}

Frame check_reference(const sconce_frame& reference) try { return check_frame(reference); } catch (const Error& error) {
    fail(error.status(), "the reference: ", error.what());
}

}  // namespace

std::string camera_of(const sconce_frame& frame) {
    std::string name;
    for (const char* letter = frame.camera; letter != nullptr && *letter != '\0'; ++letter) {
        if (name.size() == rules::max_camera_name)
            fail(SCONCE_ERROR_FRAME, "the camera's name is longer than the limit of ", rules::max_camera_name,
                 " bytes");
        name += *letter;
    }
    // Reasons quote it, and those are UTF-8.
    const bool is_ascii = std::ranges::all_of(name, [](char letter) { return (letter & 0x80) == 0; });
    if (!is_ascii && nlohmann::ordered_json::parse(json_text(name)).get<std::string>() != name)
        fail(SCONCE_ERROR_FRAME, "the camera's name, ", json_text(name), ", is not UTF-8");
    return name;
}

InferenceRequest::InferenceRequest(std::shared_ptr<BufferPool> pool, std::shared_ptr<Scheduler> scheduler,
                                   std::shared_ptr<FrameRecorder> recorder, std::vector<std::uint64_t> tags)
    : Job(std::move(pool)), scheduler_(std::move(scheduler)), recorder_(std::move(recorder)) {
    tags_ = std::move(tags);
    is_from_callback_ = is_in_callback();
}

void InferenceRequest::set_terms(const sconce_submission& submission, Callback callback) {
    callback_ = std::move(callback);
    if (submission.deadline_us != 0) deadline_ = time_after(started_, submission.deadline_us);
    may_use_backlog_ = (submission.flags & SCONCE_SUBMIT_BACKLOG) != 0;
    has_callback_ = callback_ != nullptr;
    run_.extras = {(submission.flags & SCONCE_SUBMIT_PROFILE) != 0, (submission.flags & SCONCE_SUBMIT_KEEP_INPUT) != 0};
}

bool InferenceRequest::is_in_callback() { return has_completions && immortal<Completions>().is_current(); }

std::string InferenceRequest::tagged(const std::vector<std::uint64_t>& tags, const std::string& text) {
    constexpr std::size_t most = 16;
    if (std::all_of(tags.begin(), tags.end(), [](std::uint64_t tag) { return tag == 0; })) return text;
    return cat(tags.size() == 1 ? "tag " : "tags ", join(std::span(tags).first(std::min(tags.size(), most))),
               tags.size() > most ? ", ...: " : ": ", text);
}

void InferenceRequest::submit(const std::function<void(message::Run&)>& fill) {
    const auto self = std::static_pointer_cast<InferenceRequest>(shared_from_this());
    try {
        // The callback's thread and task are made here, where failing to make them can still be reported.
        if (has_callback_) {
            immortal<Completions>();
            callback_task_.emplace_back([self] { self->call_back(); });
        }
        scheduler_->submit(self, [this, &fill] { fill(run_); });
    } catch (...) {
        callback_task_.clear();
        late_copy_.reset();
        if (error_) fail(error_->status(), error_->what());
        throw;
    }
    if (late_copy_) late_copy_->run();
    late_copy_.reset();
}

FrameBlock InferenceRequest::copy_frame(const sconce_frame& given, const Frame& checked) {
    ModelVersion& version = *product().version;
    const message::Opened& opened = version.opened();
    // The recorder saves the staged frame, so that must be whole before the request can fail.
    const bool may_be_partial = opened.resizes_once && !recorder_ && given.reference == nullptr;
    const RowsRead::Kind kind = RowsRead::kind_of(checked);
    const RowList rows = may_be_partial ? version.rows_read().find(kind) : nullptr;
    if (may_be_partial && !rows && run_.frames.empty()) {
        asked_rows_ = kind;
        run_.asks_for_rows = true;
    }
    FrameCopy copy(checked, *this, rows, opened.uploads);
    // A callback could tell the host that the request has ended while its pixels are still being read.
    const bool is_late = may_be_partial && opened.uploads && caller_waits_ && tags_.size() == 1;
    FrameBlock block = copy.block(is_late);
    if (is_late) {
        late_copy_ = std::move(copy);
    } else {
        copy.run();
    }
    return block;
}

FrameBlock InferenceRequest::stage_frame(const sconce_frame& given, const Frame& checked, const Slice& home) {
    const bool in_chunks = FrameCopy::suits(checked) && !in_place(checked.planes[0], home);
    FrameBlock staged = in_chunks ? copy_frame(given, checked) : stage(checked, home);
    // A web tells its depth from all its strips.
    if (!web_ && product().version->opened().assumes_16_bits && has_unknown_bits(given))
        staged.significant_bits = SCONCE_BITS_UNKNOWN;
    return staged;
}

void InferenceRequest::add_frame(const sconce_frame& given, const Slice& home) {
    const Frame checked = check_frame(given);
    FrameBlock& staged = run_.frames.emplace_back(stage_frame(given, checked, home));
    const sconce_frame reference = given.reference != nullptr ? reference_of(given) : sconce_frame{};
    if (given.reference != nullptr)
        staged.reference.push_back(stage_frame(reference, check_reference(reference), home));

    const PixelSize own_size{given.pixel_width_mm, given.pixel_height_mm};
    const PixelSize model_size = product().version->pixel_size();
    Origin& origin = origins_.emplace_back(
        Origin{web_ ? Fingerprint() : fingerprint_of(checked), own_size.or_else(model_size), camera_of(given)});
    if (const rules::RuleSet* set = product().rules ? product().rules->for_camera(origin.camera) : nullptr) {
        rules::check_can_judge(*set, staged, web_ != nullptr);
        origin.pixel_size = own_size.or_else(set->pixel_size);
        most_rules_ = std::max(most_rules_, set->fail_if.size());
    }

    if (!recorder_ || web_) return;
    std::optional<FailedFrame>& kept = to_save_.emplace_back();
    try {
        FailedFrame frame(*this, given, staged);
        if (given.reference != nullptr) frame.reference.emplace_back(*this, reference, staged.reference[0]);
        frame.camera = origin.camera;
        // A size that the rules gave is saved with them, and stays theirs to correct.
        if (!own_size.is_known() && origin.pixel_size == model_size) {
            frame.frame.pixel_width_mm = model_size.x;
            frame.frame.pixel_height_mm = model_size.y;
        }
        kept = std::move(frame);
    } catch (const std::bad_alloc&) {
        // The frame still runs, and is counted as skipped if it fails.
    }
}

InferenceRequest::Results InferenceRequest::wait(std::uint64_t timeout_us) {
    std::unique_lock lock(mutex_);
    if (!wait_until(ended_, lock, time_after(Clock::now(), timeout_us), [&] { return is_over_; }))
        fail(SCONCE_ERROR_TIMEOUT, tagged(tags_, "the request has not ended yet"));
    if (error_) fail(error_->status(), error_->what());
    return results_;
}

InferenceRequest::Results InferenceRequest::run(const std::function<void(message::Run&)>& fill) {
    caller_waits_ = true;
    submit(fill);
    wait(SCONCE_WAIT_FOREVER);
    return std::exchange(results_, {});
}

void InferenceRequest::cancel() {
    scheduler_->give_up(*this, make_error(SCONCE_ERROR_CANCELLED, "the request was cancelled"));
}

void InferenceRequest::finished(message::Finished&& finished) {
    try {
        read_reply(finished);
    } catch (const std::bad_alloc&) {
        return failed(out_of_memory());
    }
    scheduler_->answered(*this, is_heavy());
}

void InferenceRequest::failed(const Error& error) noexcept {
    reply_.error = error;
    reply_.results.clear();
    scheduler_->answered(*this, is_heavy());
}

void InferenceRequest::read_reply(message::Finished& finished) {
    if (finished.status != SCONCE_OK) {
        reply_.error.emplace(finished.status, finished.error);
        return;
    }
    // Tensors give one result with no size, and the self-check gives none.
    const FrameBlock of_tensors{.tag = run_.tag};
    const std::span<const FrameBlock> asked =
        run_.frames.empty() && !run_.self_check ? std::span(&of_tensors, 1) : run_.frames;
    const auto is_for = [](const ResultBlock& block, const FrameBlock& frame) {
        return block.tag == frame.tag && block.width == frame.width && block.height == frame.height;
    };
    if (!std::equal(finished.results.begin(), finished.results.end(), asked.begin(), asked.end(), is_for))
        fail(SCONCE_ERROR_INTERNAL, "the engine's results are not for the frames of request ", id());
    ModelVersion& version = *product().version;
    for (ResultBlock& block : finished.results)
        reply_.results.push_back(std::make_shared<Result>(std::move(block), *this, version.identity(), 0));
    if (asked_rows_) version.rows_read().note(*asked_rows_, std::move(finished.rows_read));
    version.note_used(run_, std::move(finished.used));
}

bool InferenceRequest::is_heavy() const {
    // About 100 microseconds' worth, which is more than it takes to start a thread.
    constexpr std::uint64_t most_bytes = 500'000;
    std::uint64_t bytes = to_save_.empty() ? 0 : held_bytes();
    for (const std::shared_ptr<Result>& result : reply_.results) bytes += result->item_bytes() * most_rules_;
    return bytes > most_bytes;
}

std::optional<Error> InferenceRequest::conclude() noexcept try {
    for (std::size_t i = 0; i < std::min(reply_.results.size(), origins_.size()); ++i) {
        Result& result = *reply_.results[i];
        result.fingerprint = origins_[i].fingerprint;
        result.pixel_size = origins_[i].pixel_size;
        result.camera = std::move(origins_[i].camera);
        if (web_) result.move_down(web_->first_row);
        if (product().rules) result.judgement = rules::judge(*product().rules, result, run_.frames[i], web_.get());
    }
    const Clock::time_point now = Clock::now();
    if (deadline_ && now > *deadline_) return deadline_passed();
    for (const std::shared_ptr<Result>& result : reply_.results)
        result->total_ms = std::chrono::duration<double, std::milli>(now - started_).count();
    copy_failures();
    return reply_.error;
} catch (...) {
    return current_error();
}

void InferenceRequest::copy_failures() {
    const Error* error = reply_.error ? &*reply_.error : nullptr;
    for (std::size_t i = 0; i < to_save_.size(); ++i) {
        const std::shared_ptr<Result> result = error != nullptr ? nullptr : reply_.results[i];
        const bool has_failed = error != nullptr ? may_be_caused_by_frame(error->status())
                                                 : result->judgement && !result->judgement->reasons.empty();
        if (!has_failed) continue;
        std::optional<FailedFrame>& failure = to_save_[i];
        if (!failure) {
            recorder_->skip(run_.frames[i].tag, "there is no memory for a copy");
            continue;
        }
        failure->model = product().version->identity();
        failure->rules = product().rules;
        failure->result = result;
        failure->error = reply_.error;
        failure->time = std::chrono::system_clock::now();
        if (auto reservation = recorder_->reserve(std::move(*failure)))
            reply_.failures.push_back(std::move(reservation));
    }
}

void InferenceRequest::let_go() noexcept {
    to_save_.clear();
    drop_buffers();
    const std::lock_guard lock(mutex_);
    if (is_over_) reply_ = {};
}

Job::Delivery InferenceRequest::end(const Error* error, bool concluded) noexcept {
    // Failures are saved only if the answer is what ends it, since after that a lent buffer is the host's to write in.
    EngineReply reply = concluded ? std::exchange(reply_, {}) : EngineReply();
    for (FrameRecorder::Reservation& failure : reply.failures) recorder_->save(std::move(failure));
    reply.error.reset();
    if (error != nullptr) reply.results.clear();
    try {
        if (error != nullptr) reply.error.emplace(error->status(), tagged(tags_, error->what()));
        const std::int32_t level = log_level(error != nullptr ? error->status() : SCONCE_OK);
        if (log::wants(level)) {
            log::write(level, product().version->name(), ": ",
                       reply.error ? reply.error->what() : tagged(tags_, "done"));
        }
    } catch (const std::bad_alloc&) {
        if (error != nullptr) reply.error = *error;
    }
    Delivery delivery;
    for (const std::shared_ptr<Result>& result : reply.results)
        delivery = {result->total_ms, delivery.bytes + result->item_bytes() + result->buffer_bytes()};
    {
        const std::lock_guard lock(mutex_);
        is_over_ = true;
        error_ = reply.error;
        results_ = std::move(reply.results);
        result_bytes_ = delivery.bytes;
    }
    ended_.notify_all();
    if (has_callback_) immortal<Completions>().post(callback_task_);
    return delivery;
}

void InferenceRequest::call_back() {
    try {
        if (!CallbackThread::process_is_exiting())
            callback_(error_ ? &*error_ : nullptr, error_ ? nullptr : results_.front());
    } catch (const std::exception&) {
        // A C++ host's callback threw. There is no one to tell.
    }
    scheduler_->callback_returned(result_bytes_);
}

}  // namespace sconce
