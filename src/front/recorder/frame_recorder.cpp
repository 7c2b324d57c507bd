#include "recorder/frame_recorder.hpp"

#include <utility>

#include "base/json.hpp"
#include "log/log.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/thread.hpp"
#include "recorder/frame_file.hpp"
#include "result/result_json.hpp"

namespace sconce {
namespace {

using Json = nlohmann::ordered_json;
using Lock = std::unique_lock<std::mutex>;

/// One frame is let in whatever its size.
constexpr std::uint64_t most_frames = 256, most_bytes = sizeof(void*) == 4 ? 64'000'000 : 256'000'000;

std::string record_of(const FailedFrame& failure, const std::string& name, std::uint64_t skipped) {
    const sconce_frame& frame = failure.frame;
    const sconce_rect& roi = frame.roi;
    const Json record{
        {"format", 1},
        {"file", name + ".tif"},
        {"time", time_text(failure.time)},
        {"tag", frame.tag},
        {"camera", failure.camera.empty() ? Json() : Json(failure.camera)},
        {"pixel_format", pixel_format(frame.pixel_format).name},
        {"roi",
         roi.width == 0 ? Json() : Json{{"x", roi.x}, {"y", roi.y}, {"width", roi.width}, {"height", roi.height}}},
        {"model", failure.model->name},
        {"model_sha256", failure.model->sha256},
        {"recipe_sha256", failure.model->recipe_sha256},
        {"device", failure.model->device},
        {"precision", failure.model->precision},
        {"status", status_name(failure.error ? failure.error->status() : SCONCE_OK)},
        {"error", failure.error ? Json(failure.error->what()) : Json()},
        {"skipped", skipped},
        {"rules", failure.rules ? Json::parse(failure.rules->json) : Json()}};
    // The result is already text, and with its contours may be long.
    std::string text = json_text(record);
    text.pop_back();
    return cat(text, ",\"result\":", failure.result ? result_json(*failure.result) : "null", "}\n");
}

}  // namespace

FrameRecorder::FrameRecorder(const std::string& folder, std::uint64_t limit) : folder_(os::to_path(folder), limit) {}

void FrameRecorder::start() {
    os::own_folder();  // keeps this code loaded
    os::start_thread("sconce-save", [self = shared_from_this()] { self->serve(); });
}

FrameRecorder::Reservation FrameRecorder::reserve(FailedFrame failure) noexcept {
    const std::uint64_t bytes = failure.pixel_bytes() + (failure.result ? failure.result->item_bytes() : 0);
    const std::uint64_t tag = failure.frame.tag;
    Lock lock(mutex_);
    if (backlog_frames_ >= most_frames || (backlog_frames_ > 0 && backlog_bytes_ + bytes > most_bytes)) {
        lock.unlock();
        skip(tag, "frames fail faster than the disk takes them");
        return nullptr;
    }
    ++backlog_frames_;
    backlog_bytes_ += bytes;
    lock.unlock();
    const auto give_back = [this, bytes](FailedFrame* done) {
        std::default_delete<FailedFrame>()(done);
        const Lock counting(mutex_);
        --backlog_frames_;
        backlog_bytes_ -= bytes;
    };
    try {
        std::unique_ptr<FailedFrame> own;
        try {
            own = std::make_unique<FailedFrame>(std::move(failure));
            own->copy_pixels();
            if (own->result) own->result = own->result->without_buffers();
        } catch (...) {
            give_back(nullptr);
            throw;
        }
        return std::shared_ptr<FailedFrame>(own.release(), give_back);
    } catch (const std::bad_alloc&) {
        skip(tag, "there is no memory for a copy");
        return nullptr;
    }
}

void FrameRecorder::save(Reservation reservation) noexcept {
    const std::uint64_t tag = reservation->frame.tag;
    try {
        const Lock lock(mutex_);
        waiting_.push_back(std::move(reservation));
        changed_.notify_all();
    } catch (const std::bad_alloc&) {
        skip(tag, "there is no memory for a copy");
    }
}

void FrameRecorder::skip(std::uint64_t tag, const char* why) noexcept {
    const auto now = std::chrono::steady_clock::now();
    const Lock lock(mutex_);
    ++skipped_;
    // A full disk would otherwise fill the log too.
    const bool is_due = now >= next_warning_;
    if (is_due) next_warning_ = now + std::chrono::seconds(1);
    log::write(is_due ? SCONCE_LOG_WARNING : SCONCE_LOG_DEBUG, "tag ", tag, ": the failed frame is not saved (",
               skipped_, " so far): ", why);
}

void FrameRecorder::close() noexcept {
    constexpr std::chrono::seconds longest_file(30);
    Lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
    const auto is_done = [&] { return waiting_.empty() && !is_writing_; };
    for (std::uint64_t before = handled_; !is_done(); before = handled_) {
        if (changed_.wait_for(lock, longest_file, [&] { return is_done() || handled_ != before; })) continue;
        log::write(SCONCE_LOG_ERROR, "the disk does not answer, so ", backlog_frames_,
                   " failed frames are not saved yet");
        break;
    }
    if (skipped_ > 0) log::write(SCONCE_LOG_WARNING, "failed frames that were not saved, in all: ", skipped_);
}

void FrameRecorder::serve() {
    for (;;) {
        Lock lock(mutex_);
        is_writing_ = false;
        changed_.notify_all();
        changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
        if (waiting_.empty()) return;
        is_writing_ = true;
        // Listing the folder takes long when it is large, so all that wait share one listing.
        for (std::size_t left = waiting_.size(); left > 0; --left) {
            Reservation reservation = std::move(waiting_.front());
            waiting_.pop_front();
            lock.unlock();
            try {
                write(*reservation);
            } catch (const std::exception& error) {
                skip(reservation->frame.tag, error.what());
            }
            reservation.reset();
            lock.lock();
            ++handled_;
            changed_.notify_all();
        }
        lock.unlock();
        try {
            folder_.tidy();
        } catch (const std::bad_alloc&) {
            // The next frame brings another try.
        }
    }
}

void FrameRecorder::write(const FailedFrame& failure) {
    Lock lock(mutex_);
    const std::uint64_t skipped = skipped_;
    lock.unlock();
    const std::string name = FailedFolder::name_for(failure.time, failure.frame.tag);
    const std::string record = record_of(failure, name, skipped);
    const std::uint64_t size = FrameFile::size_for(failure);
    if (size + record.size() > folder_.limit()) {
        fail(SCONCE_ERROR_FILE, "it takes ", size_text(size + record.size()),
             ", above save_failed_limit=", size_text(folder_.limit()));
    }
    if (size > max_image_bytes)
        fail(SCONCE_ERROR_FILE, "it takes ", size_text(size), ", and an image file may have ",
             size_text(max_image_bytes));
    folder_.add(name, FrameFile(failure).pieces(), record);
}

}  // namespace sconce
