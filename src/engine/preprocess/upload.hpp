// Bringing a frame's pixels to the device.
#pragma once

#include <optional>
#include <vector>

#include "base/placement.hpp"
#include "memory/scratch.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

/// The frame with its pixels, and its reference's, on the stream's device, which may be in `scratch`.
Frame upload(Stream& stream, const Frame& frame, Scratch& scratch);

/// The rows of the frame's window that preprocessing reads, in order. Empty unless it skips a good part of them.
std::vector<std::uint32_t> rows_read(const Frame& frame, const Placement& placement, const InputRecipe& input);

/// A StagingBlock, in the engine's memory.
struct Staging {
    std::uint32_t rows = 0;
    std::uint32_t* flags = nullptr;
};

/// Uploads only the rows that one recipe's preprocessing reads, each as soon as the host has staged it.
class Uploader {
public:
    Uploader(const InputRecipe& input, Stream& stream) : input_(input), stream_(stream) {}

    /// As upload(). The other rows of the frame that it returns hold anything.
    Frame run(const Frame& frame, const Placement& placement, const Staging& staging, Scratch& scratch);

private:
    /// All that rows_read() depends on.
    struct Geometry {
        const PixelFormat* format;
        bool unbroken;
        AxisPlacement x, y;
        bool operator==(const Geometry&) const = default;
    };

    void find_rows(const Frame& frame, const Placement& placement);
    void gather(const Rows& mapped, std::uint32_t first, std::uint32_t last, std::byte* copy);

    const InputRecipe& input_;
    Stream& stream_;
    std::optional<Geometry> geometry_;
    std::vector<std::uint32_t> rows_;
    Scratch row_list_;
    const std::uint32_t* rows_on_device_ = nullptr;
};

}  // namespace sconce
