// Frames and tensors as they pass between the front library and the engine. Bulk data stays where it is.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/frame.hpp"
#include "base/tensor.hpp"

namespace sconce {

/// Bytes in a buffer that the front library owns and has attached. Empty data has no buffer.
struct Span {
    std::uint64_t buffer = 0, offset = 0, length = 0;
    void fields(auto& io) { io(buffer, offset, length); }
};

struct PlaneBlock {
    Span pixels;
    std::int64_t stride = 0;
    void fields(auto& io) { io(pixels, stride); }
};

/// How far the front library has copied the plane of a frame, where that is not simply all of it.
struct StagingBlock {
    /// The rows are copied in this many chunks.
    static constexpr std::uint32_t chunks = 16;
    static std::uint32_t first_row(std::uint32_t chunk, std::uint32_t rows) {
        return static_cast<std::uint32_t>(std::uint64_t{rows} * chunk / chunks);
    }

    std::uint32_t rows =
        0;       ///< Unless zero, it copies only the rows that Finished::rows_read named, which are so many.
    Span flags;  ///< Unless empty, it is still copying. Each chunk has a 32-bit word here, which is set when it is
                 ///< whole.
    void fields(auto& io) { io(rows, flags); }
};

/// A Frame on the wire.
struct FrameBlock {
    std::uint32_t format = 0, width = 0, height = 0;
    sconce_rect roi{};
    bool unbroken = false;
    std::vector<PlaneBlock> planes;
    std::uint32_t significant_bits = 0;
    std::uint64_t tag = 0;
    double pixel_width_mm = 0, pixel_height_mm = 0;
    std::vector<FrameBlock> reference;  ///< One or none.
    StagingBlock staging;
    void fields(auto& io) {
        io(format, width, height, roi, unbroken, planes, significant_bits, tag, pixel_width_mm, pixel_height_mm,
           reference, staging);
    }
};

/// All but the planes.
inline FrameBlock block_of(const Frame& frame) {
    return {frame.format->code,     frame.width,
            frame.height,           frame.roi,
            frame.unbroken,         {},
            frame.significant_bits, frame.tag,
            frame.pixel_width_mm,   frame.pixel_height_mm};
}

struct TensorBlock {
    std::string name;
    Type type = Type::float32;
    Shape shape;
    Span data;
    void fields(auto& io) { io(name, type, shape, data); }
};

/// Buffers are reused within one purpose, so that a small result never ties up a frame's staging.
enum class Purpose : std::uint32_t { input, output, scratch, lent };

}  // namespace sconce
