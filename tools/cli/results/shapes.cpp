#include "results/shapes.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace sconce::cli {
namespace {

/// Below zero this is not the nearest whole number.
std::int64_t round_as_coco(double value) { return static_cast<std::int64_t>(std::trunc(value + 0.5)); }

/// COCO draws a polygon's edges on a grid that is five times finer than the pixels. This adds the places, in column
/// order, at which one edge passes the middle of a column.
void add_crossings(std::array<std::int64_t, 2> from, std::array<std::int64_t, 2> to, int width, int height,
                   std::vector<std::uint64_t>& crossings) {
    constexpr std::int64_t fine = 5;
    const std::size_t along = std::abs(to[0] - from[0]) >= std::abs(to[1] - from[1]) ? 0 : 1;
    if (from[along] > to[along]) std::swap(from, to);
    const std::int64_t steps = to[along] - from[along];
    if (steps == 0) return;
    const double slope = static_cast<double>(to[1 - along] - from[1 - along]) / static_cast<double>(steps);
    const auto point = [&](std::int64_t step) {
        std::array<std::int64_t, 2> place{};
        place[along] = from[along] + step;
        place[1 - along] = round_as_coco(static_cast<double>(from[1 - along]) + slope * static_cast<double>(step));
        return place;
    };
    for (std::int64_t step = 0; step < steps; ++step) {
        const auto one = point(step);
        const auto next = point(step + 1);
        const std::int64_t left = std::min(one[0], next[0]);
        if (one[0] == next[0] || left < 0 || left % fine != 2 || left / fine >= width) continue;
        const std::int64_t row = std::clamp<std::int64_t>((std::min(one[1], next[1]) + 2) / fine, 0, height);
        crossings.push_back(static_cast<std::uint64_t>(left / fine * height + row));
    }
}

}  // namespace

Polygon corners_of(const Bounds& box) {
    const double right = box.x + box.width;
    const double bottom = box.y + box.height;
    return {box.x, box.y, right, box.y, right, bottom, box.x, bottom};
}

Polygon corners_of(const RotatedBox& box) {
    const double cosine = std::cos(box.angle * std::numbers::pi / 180);
    const double sine = std::sin(box.angle * std::numbers::pi / 180);
    Polygon corners = corners_of(Bounds{-box.length / 2, -box.breadth / 2, box.length, box.breadth});
    for (std::size_t i = 0; i < corners.size(); i += 2) {
        const double along = corners[i];
        corners[i] = box.center_x + along * cosine - corners[i + 1] * sine;
        corners[i + 1] = box.center_y + along * sine + corners[i + 1] * cosine;
    }
    return corners;
}

Bounds bounds_of(const Polygon& polygon) {
    if (polygon.size() < 2) return {};
    std::array low{polygon[0], polygon[1]};
    std::array high = low;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
        low[i % 2] = std::min(low[i % 2], polygon[i]);
        high[i % 2] = std::max(high[i % 2], polygon[i]);
    }
    return {low[0], low[1], high[0] - low[0], high[1] - low[1]};
}

RotatedBox rotated_box_of(const Polygon& polygon) {
    std::vector<Vertex> corners;
    for (std::size_t i = 0; i + 1 < polygon.size(); i += 2) corners.push_back({polygon[i], polygon[i + 1]});
    return smallest_box(corners, 1, 1);
}

double shared_area(const RotatedBox& a, const RotatedBox& b) {
    if (a.length * a.breadth <= 0 || b.length * b.breadth <= 0) return 0;
    // Each side of one cuts off what lies outside it of the other.
    Polygon kept = corners_of(a);
    const Polygon sides = corners_of(b);
    for (std::size_t side = 0; side < sides.size(); side += 2) {
        const std::size_t end = (side + 2) % sides.size();
        const Polygon whole = std::exchange(kept, {});
        const auto depth = [&](std::size_t i) {
            return (sides[end] - sides[side]) * (whole[i + 1] - sides[side + 1]) -
                   (sides[end + 1] - sides[side + 1]) * (whole[i] - sides[side]);
        };
        for (std::size_t i = 0; i < whole.size(); i += 2) {
            const std::size_t next = (i + 2) % whole.size();
            if (depth(i) >= 0) kept.insert(kept.end(), {whole[i], whole[i + 1]});
            if ((depth(i) >= 0) == (depth(next) >= 0)) continue;
            const double share = depth(i) / (depth(i) - depth(next));
            kept.insert(kept.end(),
                        {std::lerp(whole[i], whole[next], share), std::lerp(whole[i + 1], whole[next + 1], share)});
        }
    }
    double twice = 0;
    for (std::size_t i = 2; i + 2 < kept.size(); i += 2)
        twice += (kept[i] - kept[0]) * (kept[i + 3] - kept[1]) - (kept[i + 2] - kept[0]) * (kept[i + 1] - kept[1]);
    return std::abs(twice) / 2;
}

void PixelRuns::add(PixelSpan span) {
    if (span.begin >= span.end) return;
    if (spans.empty() || span.begin > spans.back().end) return spans.push_back(span);
    spans.back().end = std::max(spans.back().end, span.end);
}

double PixelRuns::area() const {
    std::uint64_t count = 0;
    for (const PixelSpan& span : spans) count += span.end - span.begin;
    return static_cast<double>(count);
}

Bounds PixelRuns::bounds() const {
    if (spans.empty()) return {};
    const auto rows = static_cast<std::uint64_t>(height);
    std::uint64_t top = rows;
    std::uint64_t bottom = 0;
    for (const PixelSpan& span : spans) {
        const bool wraps = span.begin / rows != (span.end - 1) / rows;
        top = std::min(top, wraps ? 0 : span.begin % rows);
        bottom = std::max(bottom, wraps ? rows : (span.end - 1) % rows + 1);
    }
    const std::uint64_t left = spans.front().begin / rows;
    const std::uint64_t right = (spans.back().end - 1) / rows + 1;
    return {static_cast<double>(left), static_cast<double>(top), static_cast<double>(right - left),
            static_cast<double>(bottom - top)};
}

double shared_area(const PixelRuns& a, const PixelRuns& b) {
    if (a.spans.size() > b.spans.size()) return shared_area(b, a);
    std::uint64_t count = 0;
    auto other = b.spans.begin();
    for (const PixelRuns::PixelSpan& span : a.spans) {
        other = std::ranges::upper_bound(other, b.spans.end(), span.begin, {}, &PixelRuns::PixelSpan::end);
        for (auto each = other; each != b.spans.end() && each->begin < span.end; ++each)
            count += std::min(span.end, each->end) - std::max(span.begin, each->begin);
    }
    return static_cast<double>(count);
}

PixelRuns fill_polygons(const std::vector<Polygon>& polygons, int width, int height) {
    std::vector<PixelRuns::PixelSpan> spans;
    for (const Polygon& polygon : polygons) {
        const auto corner = [&](std::size_t i) {
            // A corner that lies far outside must not make the walk endless.
            const auto fine = [&](double value) {
                const double reach = 4.0 * std::max(width, height);
                return round_as_coco(5 * std::clamp(value, -reach, reach));
            };
            return std::array{fine(polygon[i % polygon.size()]), fine(polygon[(i + 1) % polygon.size()])};
        };
        std::vector<std::uint64_t> crossings;
        for (std::size_t i = 0; i < polygon.size(); i += 2)
            add_crossings(corner(i), corner(i + 2), width, height, crossings);
        std::ranges::sort(crossings);
        for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) spans.push_back({crossings[i], crossings[i + 1]});
    }
    std::ranges::sort(spans, {}, &PixelRuns::PixelSpan::begin);
    PixelRuns runs{height};
    for (const PixelRuns::PixelSpan& span : spans) runs.add(span);
    return runs;
}

}  // namespace sconce::cli
