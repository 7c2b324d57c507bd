// Where the labels of an overlay go.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace sconce {

struct PixelPoint {
    int x = 0, y = 0;
    bool operator==(const PixelPoint&) const = default;
};

struct PixelBox {
    int x = 0, y = 0, width = 0, height = 0;

    int right() const { return x + width; }
    int bottom() const { return y + height; }
    PixelBox widened(int by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
};

struct CaptionRequest {
    std::optional<PixelBox> subject;  ///< Without one it is about the frame, and goes in the top left corner.
    int width = 0, height = 0;
};

struct CaptionPlace {
    std::size_t index = 0;  ///< Of its request.
    PixelBox box;
    PixelPoint from, to;  ///< The line from the box to the subject's edge. They are equal if the two touch.
};

/// No caption covers another, so one that finds no room is left out. Earlier captions get the better places.
std::vector<CaptionPlace> place_captions(std::span<const CaptionRequest> captions, int width, int height, int gap);

}  // namespace sconce
