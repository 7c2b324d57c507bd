#include "execute/host_link.hpp"

#include <atomic>
#include <chrono>
#include <mutex>
#include <unordered_map>

#include "base/immortal.hpp"

namespace sconce::front {
namespace {

std::atomic<SconcePort> front_port{nullptr};

thread_local std::uint64_t current_operation = 0;
thread_local std::chrono::steady_clock::time_point last_progress;

struct Attached {
    std::span<std::byte> memory;
    std::once_flag pinned;
    std::shared_ptr<void> pin;
};

struct AttachedBuffers {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, std::shared_ptr<Attached>> by_id;
};

std::shared_ptr<Attached> find(std::uint64_t id) {
    auto& buffers = immortal<AttachedBuffers>();
    const std::lock_guard lock(buffers.mutex);
    const auto entry = buffers.by_id.find(id);
    return entry == buffers.by_id.end() ? nullptr : entry->second;
}

void pin(Attached& buffer, Device& device) noexcept {
    try {
        buffer.pin = device.pin(buffer.memory);
    } catch (...) {
        log(SCONCE_LOG_WARNING, cat("a buffer stays unpinned, so its copies are slower: ", current_error().what()));
    }
}

}  // namespace

void connect(SconcePort port) { front_port = port; }

void log(std::int32_t level, const std::string& text) noexcept {
    try {
        send(front_port.load(), message::Log{{}, level, text});
    } catch (...) {
        // A line that cannot be logged must not fail a frame.
    }
}

void finish(const message::Finished& finished) { send(front_port.load(), finished); }

void begin_request(std::uint64_t operation) {
    current_operation = operation;
    last_progress = std::chrono::steady_clock::now();
}

void note_progress() {
    constexpr std::chrono::milliseconds least_gap(50);
    const auto now = std::chrono::steady_clock::now();
    if (current_operation == 0 || now - last_progress < least_gap) return;
    last_progress = now;
    send(front_port.load(), message::Progress{{}, current_operation});
}

void note_building() { send(front_port.load(), message::Progress{{}, 0}); }

void attach(const message::Attach& buffer) {
    const auto attached = std::make_shared<Attached>();
    attached->memory = {reinterpret_cast<std::byte*>(buffer.address), static_cast<std::size_t>(buffer.size)};
    auto& buffers = immortal<AttachedBuffers>();
    const std::lock_guard lock(buffers.mutex);
    buffers.by_id.emplace(buffer.buffer, attached);
}

void detach(std::uint64_t buffer) {
    const auto unpinned_after_the_lock = find(buffer);
    auto& buffers = immortal<AttachedBuffers>();
    const std::lock_guard lock(buffers.mutex);
    buffers.by_id.erase(buffer);
}

std::span<std::byte> bytes_of(const Span& span, Device* device) {
    if (span.length == 0) return {};
    const auto buffer = find(span.buffer);
    if (!buffer || span.offset > buffer->memory.size() || span.length > buffer->memory.size() - span.offset) {
        fail(SCONCE_ERROR_INTERNAL, "a message refers to memory outside buffer ", span.buffer);
    }
    if (device != nullptr && !device->is_cpu()) std::call_once(buffer->pinned, [&] { pin(*buffer, *device); });
    return buffer->memory.subspan(span.offset, span.length);
}

Frame frame_of(const FrameBlock& block, Device* device) {
    Frame frame{&pixel_format(block.format), block.width, block.height, block.roi, block.unbroken, {},
                block.significant_bits,      block.tag};
    for (std::size_t i = 0; i < frame.format->planes(); ++i) {
        const std::span<std::byte> bytes = bytes_of(block.planes.at(i).pixels, device);
        frame.planes[i] = frame.window_rows({bytes.data(), bytes.size(), block.planes[i].stride});
    }
    if (!block.reference.empty()) frame.reference = std::make_shared<Frame>(frame_of(block.reference[0], device));
    return frame;
}

HostBuffer lease(std::uint64_t operation, std::uint64_t bytes, Purpose purpose, Device* device) {
    const Span span = send(front_port.load(), message::Lease{{}, operation, bytes, purpose});
    return {bytes_of(span, device), span};
}

}  // namespace sconce::front
