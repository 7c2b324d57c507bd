// Frames and tensors as they pass between the front library and the engine. Bulk data stays where it is.
#pragma once

#include <sconce/sconce.h>

#include <cstdint>
#include <string>
#include <vector>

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

/// As a Frame.
struct FrameBlock {
    std::uint32_t format = 0, width = 0, height = 0;
    sconce_rect roi{};
    bool unbroken = false;
    std::vector<PlaneBlock> planes;
    std::uint32_t significant_bits = 0;
    std::uint64_t tag = 0;
    void fields(auto& io) { io(format, width, height, roi, unbroken, planes, significant_bits, tag); }
};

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
