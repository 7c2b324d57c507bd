#pragma once

#include <chrono>
#include <memory>

#include "base/frame.hpp"
#include "result/result.hpp"
#include "rules/rules.hpp"

namespace sconce {

using WallTime = std::chrono::system_clock::time_point;

/// All that is saved of a frame. A request starts one for each of its frames, and completes those that fail.
struct FailedFrame {
    /// Keeps all of `given` readable, also outside its region of interest, for as long as `operation` has its buffers.
    /// `staged` is its window there. It copies only pixels that the operation does not have.
    FailedFrame(const Operation& operation, const sconce_frame& given, const FrameBlock& staged);

    /// Puts the planes one after another, without padding, in memory of its own.
    void copy_pixels();

    /// With those of its reference.
    std::uint64_t pixel_bytes() const;

    sconce_frame frame;  ///< Its camera and its reference are null, since the next two stand for them.
    std::string camera;
    std::vector<FailedFrame> reference;  ///< None or one.
    std::shared_ptr<std::byte[]> own_pixels;

    std::shared_ptr<const Identity> model;
    std::shared_ptr<const rules::Rules> rules;
    std::shared_ptr<const Result> result;  ///< Null if there is an error.
    std::optional<Error> error;
    WallTime time;
};

/// With no region of interest.
Frame whole_frame(sconce_frame frame);

/// Of all its planes, without padding.
std::uint64_t packed_bytes(const Frame& frame);

}  // namespace sconce
