#include "gallery/layers.hpp"

#include <cmath>

#include "base/text.hpp"

namespace sconce::cli {
namespace {

constexpr std::uint8_t tint_opacity = 110;

void paint(std::uint8_t* pixel, const Rgb& colour, std::uint8_t opacity) {
    std::ranges::copy(colour, pixel);
    pixel[3] = opacity;
}

/// Any pixel of a defect colours the smaller picture's, so that a thin scratch is not lost.
template <class ColourOf>
void tint(Raster& layer, const ClassMask& mask, int background, ColourOf colour_of) {
    const std::uint16_t* id = mask.ids.data();
    for (int y = 0; y < mask.height; ++y) {
        for (int x = 0; x < mask.width; ++x, ++id) {
            if (*id != background && *id != ignored_pixel)
                paint(layer.at(x / layer.factor, y / layer.factor), colour_of(*id), tint_opacity);
        }
    }
}

/// From clear at no heat to its strongest at the peak, or at 1 if that is higher, so that a good part stays dim.
void glow(Raster& layer, const Row& row, const std::vector<double>& heat) {
    constexpr std::array<Rgb, 4> ramp{{{60, 15, 110}, {190, 55, 85}, {250, 140, 10}, {252, 255, 165}}};
    const double peak = std::max(1.0, std::ranges::max(heat));
    for (int y = 0; y < layer.height; ++y) {
        for (int x = 0; x < layer.width; ++x) {
            const double value = heat[(static_cast<std::size_t>(y) * row.width + x) * layer.factor] / peak;
            const double level = value > 0 && value <= 1 ? std::round(value * 63) / 63 : 0;  // few levels pack well
            if (level == 0) continue;
            const int below = std::min(static_cast<int>(level * 3), 2);
            Rgb colour{};
            for (int i = 0; i < 3; ++i)
                colour[i] = static_cast<std::uint8_t>(std::lerp(ramp[below][i], ramp[below + 1][i], level * 3 - below));
            paint(layer.at(x, y), colour, static_cast<std::uint8_t>(180 * level));
        }
    }
}

}  // namespace

std::string css_colour(const Rgb& colour) {
    return '#' + lower_case(hexadecimal(colour[0] << 16 | colour[1] << 8 | colour[2], 6));
}

Raster result_layer(const RunResults& run, const Row& row) {
    if (row.width <= 0 || row.height <= 0) return {};
    Raster layer(row.width, row.height, 4);
    const Palette palette(run.stages.size());
    if (!row.heat_map.empty()) {
        glow(layer, row, read_heat_map(run, row));
    } else if (!row.mask.empty()) {
        tint(layer, read_result_mask(run, row, row.mask), run.stage_named(row.mask_stage).background,
             [&](int id) { return palette.of_region(run.stage_index(row.mask_stage), id); });
    }
    for (auto box = row.boxes.rbegin(); box != row.boxes.rend(); ++box) {
        if (!box->mask.empty())
            tint(layer, read_result_mask(run, row, box->mask), 0,
                 [&](int) { return palette.of_box(run.stage_index(box->stage), box->id); });
    }
    return std::ranges::max(layer.bytes) == 0 ? Raster() : layer;
}

Raster edge_layer(const ClassMask& mask, int background) {
    Raster area(mask.width, mask.height, 4);
    Raster edge = area;
    tint(area, mask, background, [](int) { return Palette::neutral; });
    const int reach = 1 + std::max(area.width, area.height) / 600;
    const auto is_inside = [&](int x, int y) {
        return area.at(std::clamp(x, 0, area.width - 1), std::clamp(y, 0, area.height - 1))[3] != 0;
    };
    // It runs just outside, and so hides neither the defect nor what was found there.
    for (int y = 0; y < area.height; ++y) {
        for (int x = 0; x < area.width; ++x) {
            for (int step = 1; step <= reach && !is_inside(x, y); ++step) {
                if (is_inside(x - step, y) || is_inside(x + step, y) || is_inside(x, y - step) ||
                    is_inside(x, y + step))
                    paint(edge.at(x, y), {120, 255, 170}, 255);
            }
        }
    }
    return edge;
}

}  // namespace sconce::cli
