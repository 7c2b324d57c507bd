#include "backlog.hpp"

#include <utility>

namespace sconce::gst {
namespace {

constexpr std::size_t most_entries = 1024;

}  // namespace

Backlog::Room Backlog::find_room(std::size_t most) {
    const std::lock_guard lock(mutex_);
    if (flushing_) return Room::flushing;
    return frames_ < most ? Room::found : Room::full;
}

void Backlog::add(BacklogEntry entry) {
    const std::lock_guard lock(mutex_);
    if (entries_.emplace_back(std::move(entry)).buffer) ++frames_;
    changed_.notify_all();
}

bool Backlog::wait_for_room(std::size_t most_frames) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return flushing_ || (frames_ <= most_frames && entries_.size() <= most_entries); });
    return !flushing_;
}

std::optional<BacklogEntry> Backlog::take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return flushing_ || !entries_.empty(); });
    if (flushing_) return std::nullopt;
    BacklogEntry entry = std::move(entries_.front());
    entries_.pop_front();
    hand_ = entry.buffer ? Hand::frame : Hand::event;
    awaited_ = entry.request ? entry.request->handle() : nullptr;
    return entry;
}

void Backlog::done() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(hand_, Hand::empty) == Hand::frame) --frames_;
    awaited_ = nullptr;
    changed_.notify_all();
}

bool Backlog::drain() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return flushing_ || (entries_.empty() && hand_ == Hand::empty); });
    return !flushing_;
}

void Backlog::set_flushing(bool flushing) {
    const std::lock_guard lock(mutex_);
    flushing_ = flushing;
    if (flushing && awaited_ != nullptr) sconce_cancel(awaited_);
    changed_.notify_all();
}

std::deque<BacklogEntry> Backlog::take_all() {
    const std::lock_guard lock(mutex_);
    frames_ = hand_ == Hand::frame ? 1 : 0;
    return std::exchange(entries_, {});
}

}  // namespace sconce::gst
