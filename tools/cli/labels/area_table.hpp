#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "results/box.hpp"

namespace sconce::cli {

/// A summed-area table: tells at once whether a box holds any marked pixel.
class AreaTable {
public:
    /// `is_marked` takes a pixel's place, counted row by row.
    template <class IsMarked>
    AreaTable(int width, int height, IsMarked is_marked)
        : width_(width), height_(height), sums_((width_ + 1) * (height_ + 1)) {
        for (std::size_t y = 0; y < height_; ++y) {
            std::uint32_t in_row = 0;
            for (std::size_t x = 0; x < width_; ++x) {
                in_row += is_marked(y * width_ + x) ? 1 : 0;
                sums_[(y + 1) * (width_ + 1) + x + 1] = in_row + sum(x + 1, y);
            }
        }
    }

    bool has_any(const Bounds& box) const {
        const auto inside = [](double edge, std::size_t size) {
            return static_cast<std::size_t>(std::clamp(edge, 0.0, static_cast<double>(size)));
        };
        const std::size_t left = inside(box.x, width_);
        const std::size_t top = inside(box.y, height_);
        const std::size_t right = inside(std::ceil(box.x + box.width), width_);
        const std::size_t bottom = inside(std::ceil(box.y + box.height), height_);
        return sum(right, bottom) + sum(left, top) != sum(left, bottom) + sum(right, top);
    }

private:
    std::uint32_t sum(std::size_t x, std::size_t y) const { return sums_[y * (width_ + 1) + x]; }

    std::size_t width_, height_;
    std::vector<std::uint32_t> sums_;
};

}  // namespace sconce::cli
