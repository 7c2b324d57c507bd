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

namespace {

/// For a map that leaves out the input's first `before` and last `after` pixels. `grid` is a tile's.
AxisMap onto_canvas(AxisPlacement axis, std::uint32_t roi_start, std::int64_t cells, int before, int after,
                    const CellGrid& grid, std::uint32_t start, std::uint32_t size) {
    axis.offset -= before;
    axis.input -= before + after;
    if (axis.end() <= axis.begin()) return {.scale = 1};
    AxisMap map = map_axis(axis, roi_start, cells);
    if (grid.scale > 0) {
        map.origin = grid.origin;
        map.scale = grid.scale;
        map.offset = grid.offset;
    }
    const auto by = static_cast<int>(start);
    map.origin -= by;
    map.begin = std::clamp(map.begin - by, 0, static_cast<int>(size));
    map.end = std::clamp(map.end - by, 0, static_cast<int>(size));
    return map;
}

CanvasMap map_both(const Placement& placement, const Shape& maps, const Margins& margins) {
    const sconce_rect& canvas = placement.canvas;
    const AxisMap columns = onto_canvas(placement.x, placement.roi.x, maps[3], margins.left, margins.right,
                                        placement.cell_columns, canvas.x, canvas.width);
    const AxisMap rows = onto_canvas(placement.y, placement.roi.y, maps[2], margins.top, margins.bottom,
                                     placement.cell_rows, canvas.y, canvas.height);
    return {
        columns,
        rows,
        {static_cast<std::uint32_t>(columns.begin), static_cast<std::uint32_t>(rows.begin),
         static_cast<std::uint32_t>(columns.end - columns.begin), static_cast<std::uint32_t>(rows.end - rows.begin)},
        false};
}

}  // namespace

CanvasMap map_canvas(const Placement& placement, const Shape& maps, const Margins& margins) {
    CanvasMap map = map_both(placement, maps, margins);
    const sconce_rect given = map_both(placement, maps, {}).seen;
    map.has_border = map.seen.width < given.width || map.seen.height < given.height;
    return map;
}

}  // namespace sconce
