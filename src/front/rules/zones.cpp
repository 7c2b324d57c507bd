#include "rules/zones.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_field.hpp"
#include "result/measures.hpp"
#include "rules/condition.hpp"

namespace sconce::rules {
namespace {

/// Past the last row of any web.
constexpr double endless = 1e20;

constexpr std::array<const char*, 5> zone_keys{"x", "y", "width", "height", "polygon"};

/// Null for pixels.
const LengthUnit* unit_of(const JsonField& zone) {
    std::vector<std::string> keys;
    std::vector<const LengthUnit*> used;
    for (const LengthUnit* unit : all_units) {
        for (const char* name : zone_keys) {
            if (zone.find(keys.emplace_back(key_in(unit, name)).c_str()) != nullptr) used.push_back(unit);
        }
    }
    zone.allow({"x", "y", "width", "height", "polygon", "x_mm", "y_mm", "width_mm", "height_mm", "polygon_mm"}, keys);
    if (!used.empty() && used.front() != used.back()) zone.reject("must give all its numbers in one unit");
    return used.empty() ? nullptr : used.front();
}

std::vector<Vertex> read_rectangle(const JsonField& zone, const LengthUnit* unit) {
    const auto number = [&](const char* name, double low, double usual) {
        return zone.number(key_in(unit, name).c_str(), low, endless).value_or(usual);
    };
    const double least = unit == nullptr ? 1 : 1e-9;
    const Vertex from{number("x", -endless, 0), number("y", -endless, 0)};
    const Vertex to{from.x + number("width", least, 2 * endless), from.y + number("height", least, 2 * endless)};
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
        const LengthUnit* unit = unit_of(zone);
        const std::optional<JsonField> polygon = zone.field(key_in(unit, "polygon").c_str());
        if (polygon && zone.json().size() > 1) zone.reject("must be either a rectangle or a polygon");
        std::vector<Vertex> corners = polygon ? read_polygon(*polygon) : read_rectangle(zone, unit);
        if (unit != nullptr) {
            for (Vertex& corner : corners) corner = {corner.x * unit->millimetres, corner.y * unit->millimetres};
        }
        add(std::move(corners), unit != nullptr);
    }
}

void Zones::add(std::vector<Vertex> corners, bool in_millimetres) {
    const auto [top, bottom] = std::ranges::minmax(corners, {}, &Vertex::y);
    polygons_.push_back({std::move(corners), top.y, bottom.y, in_millimetres});
    is_physical_ |= in_millimetres;
}

Zones Zones::in_pixels_of(PixelSize pixel) const {
    // An edge through the centres of pixels must not move with the last bit of a division.
    const auto scale = [](double place, double size) { return std::round(place / size * 1e6) / 1e6; };
    Zones scaled;
    for (const Polygon& polygon : polygons_) {
        std::vector<Vertex> corners = polygon.corners;
        if (polygon.in_millimetres) {
            for (Vertex& corner : corners) corner = {scale(corner.x, pixel.x), scale(corner.y, pixel.y)};
        }
        scaled.add(std::move(corners));
    }
    return scaled;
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
    (scaled_.empty() ? given_ : scaled_).add_to(all, row);
    std::ranges::sort(all.stretches, {}, &Stretch::begin);
    std::vector<Stretch> joined;
    for (const Stretch& stretch : all.stretches) {
        if (joined.empty() || joined.back().end < stretch.begin) joined.push_back(stretch);
        joined.back().end = std::max(joined.back().end, stretch.end);
    }
    return rows_.emplace(row, ZoneRow{std::move(joined), all.until}).first->second;
}

bool ZoneRows::cover_rotated(const Item& box, Stretch columns, double top, std::int64_t rows) {
    const std::array<Vertex, 4> corners = corners_of(box);
    Zones shape;
    shape.add({corners.begin(), corners.end()});
    bool holds_a_pixel = false;
    for (std::int64_t done = 0; done < rows; ++done) {
        const double row = top + static_cast<double>(done);
        ZoneRow inside;
        shape.add_to(inside, row);
        for (const Stretch& stretch : inside.stretches) {
            const Stretch seen{std::max(stretch.begin, columns.begin), std::min(stretch.end, columns.end)};
            if (seen.begin >= seen.end) continue;
            if (!at(row).covers(seen)) return false;
            holds_a_pixel = true;
        }
    }
    return holds_a_pixel;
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
    if (item.rotated) return cover_rotated(item, columns, top, static_cast<std::int64_t>(rows));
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
