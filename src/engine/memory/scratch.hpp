// Device memory that a lane keeps from frame to frame.
#pragma once

#include <cstdint>
#include <memory>

#include "memory/device.hpp"

namespace sconce {

/// Only ever grows, so a frame no larger than an earlier one allocates nothing.
class Scratch {
public:
    /// What it held is lost if it has to grow.
    template <class T = std::byte>
    T* reserve(Stream& stream, std::uint64_t bytes) {
        if (bytes > capacity_) {
            *this = {};
            memory_ = stream.allocate(bytes);
            capacity_ = bytes;
        }
        return static_cast<T*>(memory_.get());
    }

private:
    std::shared_ptr<void> memory_;
    std::uint64_t capacity_ = 0;
};

/// Lets a kernel fill host memory: directly where the device shares it, and otherwise by way of scratch.
class Outlet {
public:
    /// Where the kernel should write.
    void* open(Stream& stream, std::span<std::byte> host) {
        host_ = host;
        device_ = stream.device().shares_host_memory() ? host.data() : scratch_.reserve(stream, host.size());
        return device_;
    }

    /// The host may read its memory after the stream's next wait().
    void send(Stream& stream) {
        if (device_ != host_.data()) stream.download(host_.data(), device_, host_.size());
    }

private:
    Scratch scratch_;
    std::span<std::byte> host_;
    std::byte* device_ = nullptr;
};

}  // namespace sconce
