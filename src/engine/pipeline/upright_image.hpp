// A rotated box of the frame, seen as an upright image of its own at the frame's resolution.
#pragma once

#include <cmath>

#include "base/frame.hpp"
#include "execute/arena.hpp"
#include "task/box_geometry.hpp"

namespace sconce {

class UprightImage {
public:
    /// The sides of `rect` are rounded to whole pixels. Only `limit` of the frame is read or written.
    UprightImage(const RotatedRect& rect, const sconce_rect& limit);

    sconce_rect whole() const { return {0, 0, width_, height_}; }

    Vertex to_frame(const Vertex& point) const;
    RotatedRect to_frame(const RotatedRect& rect) const;

    /// Where a part of it lies in the frame, and the frame's pixels around that.
    RotatedRect rect_in_frame(const sconce_rect& part) const;
    sconce_rect bounds_in_frame(const sconce_rect& part) const;

    /// A part of it as a frame on the stream's device, interpolated bilinearly, and black outside the limit.
    /// `pixels` then holds its memory.
    Frame cut(const Frame& frame, bool on_device, const sconce_rect& part, bool video_range, Stream& stream,
              std::shared_ptr<void>& pixels) const;

    /// Calls visit(x, y, index) for each pixel of the frame whose centre lies in `part`. `index` counts the part's
    /// pixels.
    template <class Visit>
    void for_each_pixel(const sconce_rect& part, const Visit& visit) const {
        const sconce_rect bounds = bounds_in_frame(part);
        for (std::uint32_t y = bounds.y; y < bounds.y + bounds.height; ++y) {
            for (std::uint32_t x = bounds.x; x < bounds.x + bounds.width; ++x) {
                const Vertex offset{x + 0.5 - origin_.x, y + 0.5 - origin_.y};
                const double column = offset.x * cos_ + offset.y * sin_ - part.x;
                const double row = offset.y * cos_ - offset.x * sin_ - part.y;
                if (column >= 0 && column < part.width && row >= 0 && row < part.height)
                    visit(x, y, static_cast<std::size_t>(row) * part.width + static_cast<std::size_t>(column));
            }
        }
    }

    /// Moves the boxes and regions that were found in it to the frame. `box_masks` holds their masks, old and new.
    void move_to_frame(ResultBlock& found, const Arena& box_masks) const;

private:
    void move_box(Item& box) const;
    void move_region(Item& region) const;

    sconce_rect limit_;
    std::uint32_t width_, height_;
    double angle_, cos_, sin_;
    Vertex origin_;  ///< Its top left corner, in the frame.
};

}  // namespace sconce
