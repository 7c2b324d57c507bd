#include "line/zones.hpp"

#include <algorithm>
#include <cmath>

#include "line/entry.hpp"

namespace sconce::line {
namespace {

/// Past the last row of any web.
constexpr double endless = 1e20;

/// The first pixel whose centre is not before that place.
double pixel_from(double place) { return std::ceil(place - 0.5); }

std::vector<Point> read_rectangle(const Entry& zone) {
    const auto number = [&](const char* key, double low, double usual) {
        const std::optional<Entry> given = zone.find(key);
        return given ? given->number(low, endless) : usual;
    };
    const Point from{number("x", -endless, 0), number("y", -endless, 0)};
    const Point to{from.x + number("width", 1, 2 * endless), from.y + number("height", 1, 2 * endless)};
    if (from.x <= 0 && from.y <= 0 && to.x >= endless && to.y >= endless)
        zone.refuse("that covers every frame. Give it a width or a height");
    return {from, {to.x, from.y}, to, {from.x, to.y}};
}

std::vector<Point> read_polygon(const Entry& polygon) {
    std::vector<Point> corners;
    for (const Entry& corner : polygon.list(3, 4096, "points")) {
        const std::vector<Entry> place = corner.list(2, 2, "numbers, x and y");
        corners.push_back({place[0].number(-endless, endless), place[1].number(-endless, endless)});
    }
    return corners;
}

/// The row and the column of each place where a row of pixels enters or leaves the contour, in order.
std::vector<std::pair<std::int32_t, std::int32_t>> crossings_of(const std::vector<Corner>& contour) {
    std::vector<std::pair<std::int32_t, std::int32_t>> crossings;
    for (std::size_t i = 0; i < contour.size(); ++i) {
        const Corner& next = contour[(i + 1) % contour.size()];
        for (std::int32_t y = std::min(contour[i].y, next.y); y < std::max(contour[i].y, next.y); ++y)
            crossings.emplace_back(y, next.x);
    }
    std::sort(crossings.begin(), crossings.end());
    return crossings;
}

}  // namespace

void Zones::read(const Entry& list) {
    for (const Entry& zone : list.list(0, 256, "zones")) {
        zone.allow({"x", "y", "width", "height", "polygon"});
        const std::optional<Entry> polygon = zone.find("polygon");
        if (polygon && zone.json().size() > 1) zone.refuse("must be either a rectangle or a polygon");
        polygons_.push_back(polygon ? read_polygon(*polygon) : read_rectangle(zone));
    }
}

std::vector<Zones::Stretch> Zones::stretches_at(double y) const {
    std::vector<Stretch> all;
    std::vector<double> edges;
    for (const std::vector<Point>& polygon : polygons_) {
        edges.clear();
        for (std::size_t i = 0; i < polygon.size(); ++i) {
            // From its upper end, so that an edge that two zones share is the same to the last bit.
            const auto [top, bottom] = std::minmax(polygon[i], polygon[(i + 1) % polygon.size()],
                                                   [](const Point& a, const Point& b) { return a.y < b.y; });
            if (top.y <= y && y < bottom.y)
                edges.push_back(pixel_from(top.x + (y - top.y) * (bottom.x - top.x) / (bottom.y - top.y)));
        }
        std::sort(edges.begin(), edges.end());
        for (std::size_t i = 0; i + 1 < edges.size(); i += 2) all.push_back({edges[i], edges[i + 1]});
    }
    std::sort(all.begin(), all.end(), [](const Stretch& a, const Stretch& b) { return a.begin < b.begin; });
    std::vector<Stretch> joined;
    for (const Stretch& stretch : all) {
        if (joined.empty() || joined.back().end < stretch.begin) joined.push_back(stretch);
        joined.back().end = std::max(joined.back().end, stretch.end);
    }
    return joined;
}

bool Zones::cover(const Item& item) const {
    if (empty()) return false;
    // A box that holds no pixel's centre is taken as one pixel.
    const double left = pixel_from(item.x);
    const double right = std::max(pixel_from(item.x + item.width), left + 1);
    const double top = pixel_from(item.y);
    const auto rows = static_cast<std::int32_t>(std::max(pixel_from(item.y + item.height) - top, 1.0));
    const auto crossings = crossings_of(item.contour);
    std::size_t next = 0;
    for (std::int32_t row = 0; row < rows; ++row) {
        const std::vector<Stretch> stretches = stretches_at(top + row + 0.5);
        const auto is_covered = [&](double begin, double end) {
            return std::any_of(stretches.begin(), stretches.end(),
                               [&](const Stretch& stretch) { return stretch.begin <= begin && end <= stretch.end; });
        };
        if (crossings.empty() && !is_covered(left, right)) return false;
        for (; next + 1 < crossings.size() && crossings[next].first == row; next += 2) {
            if (!is_covered(left + crossings[next].second, left + crossings[next + 1].second)) return false;
        }
    }
    return true;
}

}  // namespace sconce::line
