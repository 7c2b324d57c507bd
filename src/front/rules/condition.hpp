// A limit on one measure of an item.
#pragma once

#include <array>
#include <string>

#include "base/pixel_size.hpp"
#include "rules/range.hpp"

namespace sconce::rules {

/// In the order of measure_table.
enum class Measure {
    anomaly_score,
    score,
    area,
    length,
    breadth,
    perimeter,
    width,
    height,
    angle,
    centroid_x,
    centroid_y,
    keypoint_score,
    distance
};

struct MeasureInfo {
    const char *key, *words;
    int dimension;  ///< 1 for a length, 2 for an area, and 0 for what has no such unit.
    bool grows;     ///< A defect on a web that goes on only adds to it.
};

inline constexpr std::array<MeasureInfo, 13> measure_table{{{"anomaly_score", "anomaly score", 0, false},
                                                            {"score", "score", 0, false},
                                                            {"area", "area", 2, true},
                                                            {"length", "length", 1, true},
                                                            {"breadth", "breadth", 1, false},
                                                            {"perimeter", "perimeter", 1, true},
                                                            {"width", "width", 1, true},
                                                            {"height", "height", 1, true},
                                                            {"angle", "angle", 0, false},
                                                            {"centroid_x", "centroid x", 1, false},
                                                            {"centroid_y", "centroid y", 1, false},
                                                            {"keypoint_score", "key point score", 0, false},
                                                            {"distance", "distance", 1, false}}};

/// Null, which stands for pixels, and then each physical unit.
inline constexpr auto all_units = [] {
    std::array<const LengthUnit*, length_units.size() + 1> units{};
    for (std::size_t i = 0; i < length_units.size(); ++i) units[i + 1] = &length_units[i];
    return units;
}();

/// "length", "length_mm" or "area_mm2".
std::string key_in(const LengthUnit* unit, std::string_view name, int dimension = 1);

struct Condition {
    Measure measure;
    const LengthUnit* unit;  ///< Null for pixels.
    Range range;

    const MeasureInfo& info() const { return measure_table.at(static_cast<std::size_t>(measure)); }
    bool is_score() const { return measure <= Measure::score; }
    bool is_size() const { return measure >= Measure::area && measure <= Measure::height; }

    /// Whether an item that meets it still does when it has grown.
    bool outlasts_growth() const { return info().grows && range.high == Range::none; }

    std::string key() const { return key_in(unit, info().key, info().dimension); }

    /// " px", " mm2" or "".
    std::string unit_text() const;

    /// What to scale an item by, for a pixel of that size. An angle is the one on the part, if that is known.
    PixelSize scale(PixelSize pixel) const;
};

}  // namespace sconce::rules
