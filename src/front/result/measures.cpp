#include "result/measures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/json.hpp"

namespace sconce {
namespace {

/// The path through the centres of the pixels along the outer edge, as OpenCV's arcLength has it. The contour itself
/// is a staircase, and so up to 41% longer than a slanted edge.
double region_perimeter(std::span<const Corner> contour, PixelSize pixel) {
    const auto side = [&](std::size_t from) {
        const Corner& start = contour[from % contour.size()];
        const Corner& end = contour[(from + 1) % contour.size()];
        return Vertex{static_cast<double>(end.x) - start.x, static_cast<double>(end.y) - start.y};
    };
    double length = 0;
    for (std::size_t i = 0; i < contour.size(); ++i) {
        const Vertex along = side(i);
        const Vertex next = side(i + 1);
        const double step = along.y == 0 ? pixel.x : pixel.y;
        length += std::abs(along.x) * pixel.x + std::abs(along.y) * pixel.y - step;
        // Two sides share the pixel in an outer corner, and their pixels touch diagonally in an inner one.
        const double turn = along.x * next.y - along.y * next.x;
        if (turn <= 0) length += turn < 0 ? std::hypot(pixel.x, pixel.y) : step;
    }
    return length;
}

double box_perimeter(const Item& box, PixelSize pixel) {
    if (!box.rotated) return 2 * (box.width * pixel.x + box.height * pixel.y);
    const std::array<Vertex, 4> corners = corners_of(box);
    const auto side = [&](const Vertex& to) {
        return std::hypot((to.x - corners[0].x) * pixel.x, (to.y - corners[0].y) * pixel.y);
    };
    return 2 * (side(corners[1]) + side(corners[3]));
}

/// To the decimal place that holds a thousandth of `unit`.
double to_thousandths_of(double unit, double value) {
    const double scale = std::pow(10, 3 - std::floor(std::log10(unit)));
    return std::round(value * scale) / scale;
}

}  // namespace

std::array<Vertex, 4> corners_of(const Item& box) {
    const RotatedRect& turned = box.rotated.value();
    const double cosine = std::cos(turned.angle * std::numbers::pi / 180);
    const double sine = std::sin(turned.angle * std::numbers::pi / 180);
    const auto corner = [&](double along, double across) {
        return Vertex{box.x + turned.center_x + along * turned.width * cosine - across * turned.height * sine,
                      box.y + turned.center_y + along * turned.width * sine + across * turned.height * cosine};
    };
    return {corner(-0.5, -0.5), corner(0.5, -0.5), corner(0.5, 0.5), corner(-0.5, 0.5)};
}

RotatedBox box_around(const Item& item, PixelSize pixel) {
    if (item.rotated) return smallest_box(corners_of(item), pixel.x, pixel.y);
    const double width = item.width * pixel.x;
    const double height = item.height * pixel.y;
    RotatedBox box{width / 2, height / 2, std::max(width, height), std::min(width, height), width < height ? 90.0 : 0};
    if (!item.contour.empty()) box = smallest_box(item.contour, pixel.x, pixel.y);
    box.center_x += item.x * pixel.x;
    box.center_y += item.y * pixel.y;
    return box;
}

sconce_measures quick_measures_of(const Item& item, PixelSize pixel) {
    double area = item.rotated ? item.rotated->width * item.rotated->height : item.width * item.height;
    if (item.area > 0) area = static_cast<double>(item.area);
    Vertex centroid{item.width / 2, item.height / 2};
    if (item.rotated) centroid = {item.rotated->center_x, item.rotated->center_y};
    if (!item.contour.empty()) centroid = {item.centroid_x, item.centroid_y};
    return {.x = item.x * pixel.x,
            .y = item.y * pixel.y,
            .width = item.width * pixel.x,
            .height = item.height * pixel.y,
            .area = area * pixel.x * pixel.y,
            .centroid_x = (item.x + centroid.x) * pixel.x,
            .centroid_y = (item.y + centroid.y) * pixel.y};
}

sconce_measures measures_of(const Item& item, PixelSize pixel) {
    sconce_measures measures = quick_measures_of(item, pixel);
    const RotatedBox box = box_around(item, pixel);
    measures.perimeter = item.contour.empty() ? box_perimeter(item, pixel) : region_perimeter(item.contour, pixel);
    measures.length = box.length;
    measures.breadth = box.breadth;
    measures.angle = box.angle;
    return measures;
}

void add_measures(nlohmann::ordered_json& entry, const Item& item, PixelSize pixel) {
    if (!item.contour.empty()) entry["perimeter"] = to_thousandths_of(1, region_perimeter(item.contour, in_pixels));
    if (!pixel.is_known()) return;
    const sconce_measures found = measures_of(item, pixel);
    const auto mm = [&](double value) { return to_thousandths_of(std::min(pixel.x, pixel.y), value); };
    entry["mm"] = {{"x", mm(found.x)},
                   {"y", mm(found.y)},
                   {"width", mm(found.width)},
                   {"height", mm(found.height)},
                   {"area", to_thousandths_of(pixel.x * pixel.y, found.area)},
                   {"perimeter", mm(found.perimeter)},
                   {"centroid", {mm(found.centroid_x), mm(found.centroid_y)}},
                   {"length", mm(found.length)},
                   {"breadth", mm(found.breadth)},
                   {"angle", to_thousandths_of(1, found.angle)}};
}

}  // namespace sconce
