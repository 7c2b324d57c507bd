#include "task/mapping.hpp"

namespace sconce {

AxisMap map_axis(const AxisPlacement& axis, std::uint32_t roi_start, std::int64_t cells) {
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    const double cells_per_input = real(cells) / real(axis.input);
    const double input_per_pixel = real(axis.resized) / real(axis.source);
    // The network saw the pixels whose centres land inside its input. At least one does.
    const auto pixel_at = [&](int input) {
        return static_cast<int>(std::ceil(real(input - axis.offset) / input_per_pixel - 0.5));
    };
    const int begin = std::min(pixel_at(axis.begin()), static_cast<int>(axis.source) - 1);
    const int origin = static_cast<int>(roi_start);
    return {.begin = origin + begin,
            .end = origin + std::max(pixel_at(axis.end()), begin + 1),
            .origin = origin,
            .scale = static_cast<float>(input_per_pixel * cells_per_input),
            .offset = static_cast<float>(real(axis.offset) * cells_per_input),
            .first = static_cast<int>(axis.begin() * cells / axis.input),
            .last = static_cast<int>((axis.end() * cells - 1) / axis.input)};
}

CanvasMap map_canvas(const Placement& placement, const Shape& maps) {
    const auto shift = [](AxisMap axis, std::uint32_t start, std::uint32_t size) {
        const auto by = static_cast<int>(start);
        axis.origin -= by;
        axis.begin = std::clamp(axis.begin - by, 0, static_cast<int>(size));
        axis.end = std::clamp(axis.end - by, 0, static_cast<int>(size));
        return axis;
    };
    const sconce_rect& canvas = placement.canvas;
    const AxisMap columns = shift(map_axis(placement.x, placement.roi.x, maps[3]), canvas.x, canvas.width);
    const AxisMap rows = shift(map_axis(placement.y, placement.roi.y, maps[2]), canvas.y, canvas.height);
    return {
        columns,
        rows,
        {static_cast<std::uint32_t>(columns.begin), static_cast<std::uint32_t>(rows.begin),
         static_cast<std::uint32_t>(columns.end - columns.begin), static_cast<std::uint32_t>(rows.end - rows.begin)}};
}

}  // namespace sconce
