#include <numbers>

#include "base/text.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "files/reading.hpp"
#include "labels/formats.hpp"

namespace sconce::cli {
namespace {

/// LabelMe draws lines and points so wide in its masks.
constexpr double stroke = 10;

Polygon circle(double x, double y, double radius) {
    constexpr int corners = 128;
    Polygon polygon;
    for (int i = 0; i < corners; ++i) {
        const double angle = 2 * std::numbers::pi * i / corners;
        polygon.insert(polygon.end(), {x + radius * std::cos(angle), y + radius * std::sin(angle)});
    }
    return polygon;
}

std::string from_base64(const std::string& text) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string bytes;
    std::uint32_t bits = 0;
    int count = 0;
    for (const char letter : text) {
        if (digits.find(letter) == std::string_view::npos) continue;
        bits = bits << 6 | static_cast<std::uint32_t>(digits.find(letter));
        count += 6;
        if (count < 8) continue;
        count -= 8;
        bytes += static_cast<char>(bits >> count);
    }
    return bytes;
}

/// A small image that starts at the shape's first point, as a box for each stretch of a row.
std::vector<Polygon> mask_rows(const Json& png, const Polygon& points) {
    const MaskImage patch = decode_png_mask(from_base64(png.is_string() ? png.get<std::string>() : ""));
    std::vector<Polygon> boxes;
    for (int y = 0; y < patch.height; ++y) {
        const MaskValue* row = &patch.values[static_cast<std::size_t>(y) * patch.width];
        for (int x = 0, end = 0; x < patch.width; x = end + 1) {
            for (end = x; end < patch.width && row[end] != 0;) ++end;
            if (end > x)
                boxes.push_back(
                    corners_of(Bounds{std::trunc(points[0]) + x, std::trunc(points[1]) + y, 1.0 * (end - x), 1}));
        }
    }
    return boxes;
}

/// Empty for a rectangle, which says where an object is and not what its outline is.
std::vector<Polygon> outline_of(const std::string& type, const Json& shape, const Polygon& points) {
    if (type == "rectangle" && points.size() >= 4) return {};
    if (type == "mask" && points.size() >= 4) return mask_rows(member(shape, "mask"), points);
    if (type == "circle" && points.size() == 4)
        return {circle(points[0], points[1], std::hypot(points[2] - points[0], points[3] - points[1]))};
    if (type == "point" && points.size() == 2) return {circle(points[0], points[1], stroke / 2)};
    if ((type == "polygon" || type == "rotation" || type == "oriented_rectangle") && points.size() >= 6)
        return {points};
    if ((type != "line" && type != "linestrip") || points.size() < 4)
        throw std::runtime_error(cat("it is a \"", type, "\" of ", counted(points.size() / 2, "point"),
                                     ", which is no shape that can be judged"));
    std::vector<Polygon> pieces;
    for (std::size_t i = 2; i < points.size(); i += 2) {
        const double across = points[i] - points[i - 2];
        const double down = points[i + 1] - points[i - 1];
        pieces.push_back(
            corners_of(RotatedBox{points[i] - across / 2, points[i + 1] - down / 2, std::hypot(across, down), stroke,
                                  std::atan2(down, across) * 180 / std::numbers::pi}));
    }
    return pieces;
}

/// A point belongs to the object of its group, or else to the only one whose box holds it.
void add_keypoint(ImageTruth& image, std::optional<std::size_t> owner, const NamedPoint& point) {
    std::vector<std::size_t> around;
    for (std::size_t i = 0; !owner && i < image.objects.size(); ++i) {
        if (shared_area(image.objects[i].box, Bounds{point.x, point.y, 0, 0}.grown(0.5)) > 0) around.push_back(i);
    }
    if (!owner && around.size() != 1)
        throw std::runtime_error(cat("the point \"", point.name, "\" lies in ", counted(around.size(), "object"),
                                     ". Give it the group id of its object"));
    image.objects[owner ? *owner : around[0]].keypoints.push_back(point);
}

}  // namespace

void read_labelme(ImageTruth& image, bool wants_keypoints, ClassMatcher& classes) {
    const Json json = parse_json(read_text_file(image.file), "it is");
    if (!member(json, "shapes").is_array())
        throw std::runtime_error("it has no list of \"shapes\", as a LabelMe file does");
    image.width = side_of(json, "imageWidth");
    image.height = side_of(json, "imageHeight");

    // The shapes of one label and one group are parts of one object.
    std::map<std::pair<Json, std::string>, std::size_t> objects;
    std::map<Json, std::size_t> groups;
    for (const bool are_points : {false, true}) {
        for (const Json& shape : json["shapes"]) {
            const Json& kind = member(shape, "shape_type");
            const std::string type = kind.is_string() ? lower_case(trim(kind.get<std::string>())) : "polygon";
            if ((type == "point") != are_points) continue;
            const Json& name = member(shape, "label");
            const std::string label = name.is_string() ? name.get<std::string>() : to_text(name);
            const Json& group = member(shape, "group_id");
            try {
                Polygon points = numbers_of(member(shape, "points"), "points");
                if (points.size() % 2 != 0) throw std::runtime_error("each point must have x and y");
                const std::vector<Polygon> outline = outline_of(type, shape, points);
                const bool has_owner = groups.contains(group);
                if (are_points && (wants_keypoints || has_owner)) {
                    add_keypoint(image, has_owner ? std::optional(groups[group]) : std::nullopt,
                                 {points[0], points[1], 1, label});
                    continue;
                }
                const auto known = objects.find({group, label});
                TrueObject& object = known != objects.end() ? image.objects[known->second]
                                                            : add_object(image, classes.named(label, image.file));
                if (!outline.empty()) points.clear();
                for (const Polygon& part : outline) points.insert(points.end(), part.begin(), part.end());
                if (known != objects.end()) std::ranges::copy(corners_of(object.box), std::back_inserter(points));
                object.box = bounds_of(points);
                object.polygons.insert(object.polygons.end(), outline.begin(), outline.end());
                if (group.is_null() || are_points) continue;
                objects.try_emplace({group, label}, image.objects.size() - 1);
                groups.try_emplace(group, image.objects.size() - 1);
            } catch (const std::runtime_error& error) {
                throw std::runtime_error("the shape \"" + label + "\": " + error.what());
            }
        }
    }
}

}  // namespace sconce::cli
