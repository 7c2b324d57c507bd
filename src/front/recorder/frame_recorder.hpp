#pragma once

#include <condition_variable>
#include <deque>

#include "recorder/failed_folder.hpp"

namespace sconce {

/// Saves one model handle's failed frames from a thread of its own. Nothing that goes wrong there reaches a request.
class FrameRecorder : public std::enable_shared_from_this<FrameRecorder> {
public:
    /// Holds a failure's place in the backlog for as long as it lives.
    using Reservation = std::shared_ptr<const FailedFrame>;

    FrameRecorder(const std::string& folder, std::uint64_t limit);

    /// Its thread then keeps it alive, until it is closed and has written all.
    void start();

    /// Copies what `failure` borrows from its request. Null, and counted, if the backlog has no room.
    Reservation reserve(FailedFrame failure) noexcept;
    void save(Reservation reservation) noexcept;

    /// Counts a frame that is not saved, and logs why.
    void skip(std::uint64_t tag, const char* why) noexcept;

    /// Returns when all that was given has been written, or when the disk has long taken nothing.
    void close() noexcept;

private:
    void serve();
    void write(const FailedFrame& failure);

    FailedFolder folder_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Reservation> waiting_;
    std::uint64_t backlog_frames_ = 0, backlog_bytes_ = 0, skipped_ = 0;
    std::chrono::steady_clock::time_point next_warning_;
    std::uint64_t handled_ = 0;
    bool closed_ = false, is_writing_ = false;
};

}  // namespace sconce
