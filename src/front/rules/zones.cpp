#include "rules/zones.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_field.hpp"

namespace sconce::rules {
namespace {

/// Past the last row of any web.
constexpr double endless = 1e20;

std::vector<Vertex> read_rectangle(const JsonField& zone) {
    const Vertex from{zone.number("x", -endless, endless).value_or(0), zone.number("y", -endless, endless).value_or(0)};
    const Vertex to{from.x + zone.number("width", 1, endless).value_or(2 * endless),
                    from.y + zone.number("height", 1, endless).value_or(2 * endless)};
    if (from.x <= 0 && from.y <= 0 && to.x >= endless && to.y >= endless)
        zone.reject("that covers every frame. Give it a width or a height");
    return {from, {to.x, from.y}, to, {from.x, to.y}};
}

std::vector<Vertex> read_polygon(const JsonField& polygon) {
    std::vector<Vertex> corners;
    for (const JsonField& corner : polygon.list(3, 4096, "points")) {
        const std::vector<JsonField> place = corner.list(2, 2, "numbers, x and y");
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

double pixel_from(double place) { return std::ceil(place - 0.5); }

void Zones::read(const JsonField& list) {
    for (const JsonField& zone : list.list(0, 256, "zones")) {
        zone.allow({"x", "y", "width", "height", "polygon"});
        const std::optional<JsonField> polygon = zone.field("polygon");
        if (polygon && zone.json().size() > 1) zone.reject("must be either a rectangle or a polygon");
        std::vector<Vertex> corners = polygon ? read_polygon(*polygon) : read_rectangle(zone);
        const auto [top, bottom] = std::ranges::minmax(corners, {}, &Vertex::y);
        polygons_.push_back({std::move(corners), top.y, bottom.y});
    }
}

void Zones::add_to(ZoneRow& found, double row) const {
    const double y = row + 0.5;
    std::vector<double> edges;
    for (const Polygon& polygon : polygons_) {
        if (y < polygon.top) found.until = std::min(found.until, pixel_from(polygon.top));
        if (y < polygon.top || y >= polygon.bottom) continue;
        edges.clear();
        const Vertex* last = &polygon.corners.back();
        for (const Vertex& corner : polygon.corners) {
            // From its upper end, so that an edge that two zones share is the same to the last bit.
            const Vertex& top = last->y < corner.y ? *last : corner;
            const Vertex& bottom = last->y < corner.y ? corner : *last;
            last = &corner;
            if (corner.y > y) found.until = std::min(found.until, pixel_from(corner.y));
            if (y < top.y || y >= bottom.y) continue;
            edges.push_back(pixel_from(top.x + (y - top.y) * (bottom.x - top.x) / (bottom.y - top.y)));
            if (top.x != bottom.x) found.until = row + 1;
        }
        std::sort(edges.begin(), edges.end());
        for (std::size_t i = 0; i + 1 < edges.size(); i += 2) found.stretches.push_back({edges[i], edges[i + 1]});
    }
}

bool ZoneRow::covers(Stretch columns) const {
    const auto found = std::ranges::lower_bound(stretches, columns.end, {}, &Stretch::end);
    return found != stretches.end() && found->begin <= columns.begin;
}

const ZoneRow& ZoneRows::at(double row) {
    if (const auto known = rows_.find(row); known != rows_.end()) return known->second;
    ZoneRow all = shared_ != nullptr ? shared_->at(row) : ZoneRow();
    zones_.add_to(all, row);
    std::ranges::sort(all.stretches, {}, &Stretch::begin);
    std::vector<Stretch> joined;
    for (const Stretch& stretch : all.stretches) {
        if (joined.empty() || joined.back().end < stretch.begin) joined.push_back(stretch);
        joined.back().end = std::max(joined.back().end, stretch.end);
    }
    return rows_.emplace(row, ZoneRow{std::move(joined), all.until}).first->second;
}

bool ZoneRows::cover(const Item& item) {
    if (empty()) return false;
    // A box that holds no pixel's centre is taken as one pixel.
    const double left = pixel_from(item.x);
    const Stretch columns{left, std::max(pixel_from(item.x + item.width), left + 1)};
    const double top = pixel_from(item.y);
    const double rows = std::max(pixel_from(item.y + item.height) - top, 1.0);
    // Zones mostly lie along edges, so one look at the middle settles most items.
    if (at(top + std::floor(rows / 2)).covers(columns)) {
        double done = 0;
        while (done < rows && at(top + done).covers(columns)) done = std::max(at(top + done).until - top, done + 1);
        if (done >= rows) return true;
    }
    if (item.contour.empty()) return false;

    // A contour starts at the top left corner of its first pixel.
    const double first = left + item.contour[0].x;
    if (!at(top + item.contour[0].y).covers({first, first + 1})) return false;
    const auto crossings = crossings_of(item.contour);
    for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
        const auto [row, begin] = crossings[i];
        if (!at(top + row).covers({left + begin, left + crossings[i + 1].second})) return false;
    }
    return true;
}

}  // namespace sconce::rules
