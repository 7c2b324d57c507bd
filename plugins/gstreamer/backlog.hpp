// The frames and events between the thread that delivers them and the one that passes them on, in their order.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "outcome.hpp"
#include "pixels.hpp"

namespace sconce::gst {

/// An event, or else a frame.
struct BacklogEntry {
    EventRef event;
    BufferRef buffer;
    std::shared_ptr<const VideoFormat> format;
    std::optional<Request> request;  // empty if the frame was refused
    FrameOutcome outcome;
    bool follows_a_gap = false;
};

class Backlog {
public:
    enum class Room { found, full, flushing };

    /// Whether fewer than `most` frames are here, the one in hand included.
    Room find_room(std::size_t most);

    void add(BacklogEntry entry);

    /// Waits until at most `most_frames` are here, and not too many events. False when flushing.
    bool wait_for_room(std::size_t most_frames);

    /// Waits for an entry, which counts as in hand until done(). Empty when flushing.
    std::optional<BacklogEntry> take();
    void done();

    /// Waits until all has been passed on. False when flushing.
    bool drain();

    /// Flushing ends every wait, that for the frame in hand too.
    void set_flushing(bool flushing);

    std::deque<BacklogEntry> take_all();

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<BacklogEntry> entries_;
    std::size_t frames_ = 0;
    enum class Hand { empty, event, frame } hand_ = Hand::empty;
    sconce_request awaited_ = nullptr;
    bool flushing_ = true;
};

}  // namespace sconce::gst
