#include "layers.hpp"

#include <cmath>

#include "true_masks.hpp"

namespace sconce::cli::review {
namespace {

constexpr std::uint8_t tint_opacity = 110;

void paint(std::uint8_t* pixel, const Colour& colour, std::uint8_t opacity) {
    std::ranges::copy(colour, pixel);
    pixel[3] = opacity;
}

/// Any pixel of a defect colours the smaller picture's, so that a thin scratch is not lost.
template <class ColourOf>
void tint(Raster& layer, const Mask& mask, int background, ColourOf colour_of) {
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
    constexpr std::array<Colour, 4> ramp{{{60, 15, 110}, {190, 55, 85}, {250, 140, 10}, {252, 255, 165}}};
    const double peak = std::max(1.0, std::ranges::max(heat));
    for (int y = 0; y < layer.height; ++y) {
        for (int x = 0; x < layer.width; ++x) {
            const double value = heat[(static_cast<std::size_t>(y) * row.width + x) * layer.factor] / peak;
            const double level = value > 0 && value <= 1 ? std::round(value * 63) / 63 : 0;  // few levels pack well
            if (level == 0) continue;
            const int below = std::min(static_cast<int>(level * 3), 2);
            Colour colour{};
            for (int i = 0; i < 3; ++i)
                colour[i] = static_cast<std::uint8_t>(std::lerp(ramp[below][i], ramp[below + 1][i], level * 3 - below));
            paint(layer.at(x, y), colour, static_cast<std::uint8_t>(180 * level));
        }
    }
}

}  // namespace

Colour box_colour(int id) {
    constexpr std::array<Colour, 7> palette{{{255, 110, 20},
                                             {50, 190, 255},
                                             {245, 230, 60},
                                             {240, 110, 210},
                                             {40, 210, 130},
                                             {140, 130, 255},
                                             {255, 190, 150}}};
    return palette[id % palette.size()];
}

Colour region_colour(int id) { return id == 0 ? Colour{200, 200, 200} : box_colour(id - 1); }

std::string css_colour(const Colour& colour) {
    std::string text = "#";
    for (const std::uint8_t level : colour) text += {"0123456789abcdef"[level >> 4], "0123456789abcdef"[level & 15]};
    return text;
}

Raster result_layer(const Run& run, const Row& row) {
    if (row.width <= 0 || row.height <= 0) return {};
    Raster layer(row.width, row.height, 4);
    if (!row.heat_map.empty()) {
        glow(layer, row, read_heat_map(run, row));
    } else if (!row.mask.empty()) {
        tint(layer, read_result_mask(run, row, row.mask), run.stage_named(row.mask_stage).background, region_colour);
    }
    for (auto box = row.boxes.rbegin(); box != row.boxes.rend(); ++box) {
        if (!box->mask.empty())
            tint(layer, read_result_mask(run, row, box->mask), 0, [&](int) { return box_colour(box->id); });
    }
    return std::ranges::max(layer.bytes) == 0 ? Raster() : layer;
}

Raster truth_layer(const Run& run, const Truth& truth, std::size_t row) {
    const Mask mask = read_true_mask(run, truth, row);
    Raster area(mask.width, mask.height, 4);
    Raster edge = area;
    tint(area, mask, truth.classes.background, region_colour);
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

}  // namespace sconce::cli::review
