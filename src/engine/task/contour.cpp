#include "task/contour.hpp"

#include <algorithm>
#include <array>
#include <tuple>

namespace sconce {
namespace {

/// A region's pixels, counted from the top left of its bounds.
class RegionBitmap {
public:
    RegionBitmap(const std::vector<PixelRun>& sorted, std::uint32_t left) : runs_(sorted), left_(left) {
        for (std::size_t i = 0; i < sorted.size(); ++i) {
            if (i == 0 || sorted[i].y != sorted[i - 1].y) row_starts_.push_back(static_cast<std::ptrdiff_t>(i));
        }
        row_starts_.push_back(std::ssize(sorted));
    }

    bool has(int x, int y) const {
        if (x < 0 || y < 0 || y + 1 >= std::ssize(row_starts_)) return false;
        const std::uint32_t column = left_ + static_cast<std::uint32_t>(x);
        const auto row = static_cast<std::size_t>(y);
        const auto end = runs_.begin() + row_starts_[row + 1];
        const auto run = std::partition_point(runs_.begin() + row_starts_[row], end,
                                              [column](const PixelRun& one) { return one.end <= column; });
        return run != end && run->begin <= column;
    }

private:
    const std::vector<PixelRun>& runs_;
    std::uint32_t left_;
    std::vector<std::ptrdiff_t> row_starts_;
};

/// Walks between the pixels with the region on its right. Turning left first keeps to diagonal neighbours.
std::vector<Corner> walk_around(const RegionBitmap& pixels, Corner start) {
    // East, south, west, north; and from a corner, the pixel that lies ahead on the right.
    constexpr std::array<Corner, 4> steps{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
    constexpr std::array<Corner, 4> ahead{{{0, 0}, {-1, 0}, {-1, -1}, {0, -1}}};
    std::vector<Corner> corners{start};
    Corner at = start;
    for (std::size_t heading = 0;;) {
        at = {at.x + steps[heading].x, at.y + steps[heading].y};
        if (at.x == start.x && at.y == start.y) return corners;
        const auto is_inside = [&](std::size_t way) { return pixels.has(at.x + ahead[way].x, at.y + ahead[way].y); };
        const std::size_t left = (heading + 3) % 4;
        const std::size_t next = is_inside(left) ? left : (is_inside(heading) ? heading : (heading + 1) % 4);
        if (next != heading) corners.push_back(at);
        heading = next;
    }
}

}  // namespace

void measure(std::vector<PixelRun> runs, Item& region) {
    const auto before = [](const PixelRun& a, const PixelRun& b) {
        return std::tie(a.y, a.begin) < std::tie(b.y, b.begin);
    };
    if (!std::is_sorted(runs.begin(), runs.end(), before)) std::sort(runs.begin(), runs.end(), before);
    const std::int64_t top = runs.front().y;
    const auto left = static_cast<std::uint32_t>(region.x);
    for (const PixelRun& run : runs) {
        const double length = run.end - run.begin;
        region.centroid_x += length * (run.begin + length / 2);
        region.centroid_y += length * (static_cast<double>(run.y - top) + 0.5);
    }
    region.centroid_x = region.centroid_x / static_cast<double>(region.area) - left;
    region.centroid_y /= static_cast<double>(region.area);
    region.contour = walk_around({runs, left}, {static_cast<std::int32_t>(runs.front().begin - left), 0});
}

}  // namespace sconce
