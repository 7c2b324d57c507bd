// The engine's view of the front library: its log, and the buffers that it owns.
#pragma once

#include "base/frame.hpp"
#include "memory/device.hpp"
#include "protocol/link.hpp"
#include "task/task.hpp"

namespace sconce::front {

void connect(SconcePort port);
void log(std::int32_t level, const std::string& text) noexcept;
void finish(const message::Finished& finished);

/// Names the request that the calling lane works on from now.
void begin_request(std::uint64_t operation);

/// Tells the watchdog, though not too often, that the calling lane's request has finished a run of a network.
void note_progress();

/// Tells the front library that an engine is being built, so that calls that wait for this process start their clocks
/// again.
void note_building();

void attach(const message::Attach& buffer);
void detach(std::uint64_t buffer);

/// Fails unless the span lies in an attached buffer. With a `device`, also pins that buffer for it, once.
std::span<std::byte> bytes_of(const Span& span, Device* device = nullptr);
Frame frame_of(const FrameBlock& block, Device* device = nullptr);

HostBuffer lease(std::uint64_t operation, std::uint64_t bytes, Purpose purpose, Device* device = nullptr);

}  // namespace sconce::front
