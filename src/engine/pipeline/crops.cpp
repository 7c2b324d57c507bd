#include "pipeline/crops.hpp"

#include <cmath>

#include "memory/launch.hpp"
#include "pipeline/mask_kernel.hpp"
#include "task/planes.hpp"

namespace sconce {
namespace {

bool has_label(const Stage& stage, const std::string& label) {
    return stage.labels.empty() || std::binary_search(stage.labels.begin(), stage.labels.end(), label);
}

/// Every pixel that the item touches, with the margin. A box without area, such as one in the padding, has none.
sconce_rect covered_area(const Item& item, const Stage& stage, const sconce_rect& limit) {
    if (item.width <= 0 || item.height <= 0) return {};
    const auto cover = [&](double start, double size, std::uint32_t low, std::uint32_t length) {
        const double margin = stage.margin + stage.margin_share * size;
        const auto within = [&](double at) {
            return static_cast<std::uint32_t>(std::clamp<double>(at, low, low + length));
        };
        const std::uint32_t begin = within(std::floor(start - margin));
        return std::pair(begin, within(std::ceil(start + size + margin)) - begin);
    };
    const auto [x, width] = cover(item.x, item.width, limit.x, limit.width);
    const auto [y, height] = cover(item.y, item.height, limit.y, limit.height);
    return {x, y, width, height};
}

/// Adds 255 where `chosen` says so of the mask's id. The rest is 0, also where the mask does not reach.
template <class Chosen>
void show_mask(Crop& crop, const std::byte* mask, std::uint32_t bytes_per_pixel, const sconce_rect& covered,
               const Chosen& chosen) {
    const sconce_rect& area = crop.area;
    crop.levels.resize(std::size_t{area.width} * area.height);
    const std::uint32_t right = std::min(area.x + area.width, covered.x + covered.width);
    const std::uint32_t bottom = std::min(area.y + area.height, covered.y + covered.height);
    with_id_type(bytes_per_pixel, [&]<class Id>(Id) {
        for (std::size_t y = std::max(area.y, covered.y); y < bottom; ++y) {
            const Id* ids = reinterpret_cast<const Id*>(mask) + (y - covered.y) * covered.width;
            std::uint8_t* levels = crop.levels.data() + (y - area.y) * area.width;
            for (std::size_t x = std::max(area.x, covered.x); x < right; ++x)
                levels[x - area.x] |= chosen(ids[x - covered.x]) ? UINT8_MAX : 0;
        }
    });
}

/// Where classes may overlap, each is read from its own layer.
template <class Chosen>
void show_mask_view(Crop& crop, const MaskView& mask_view, const Chosen& chosen) {
    for (const MaskView& layer : mask_view.traced()) {
        show_mask(crop, layer.mask, layer.bytes_per_pixel, layer.canvas,
                  [&](std::uint16_t id) { return id != layer.background && chosen(id); });
    }
}

/// The mask covers the crop.
void show_classes_on_device(Crop& crop, const Stage& stage, const MaskView& mask_view) {
    const auto [left, top, width, height] = crop.area;
    const sconce_rect& canvas = mask_view.canvas;
    Stream& stream = Stream::current();
    crop.levels_on_device = stream.allocate(std::uint64_t{width} * height);
    ShowClasses kernel{mask_view.on_device + std::size_t{top - canvas.y} * canvas.width + (left - canvas.x),
                       canvas.width,
                       {},
                       static_cast<std::uint8_t*>(crop.levels_on_device.get()),
                       width};
    for (int id = 0; id <= UINT8_MAX; ++id) {
        if (id != mask_view.background && has_label(stage, mask_view.label(id)))
            kernel.chosen[id / 32] |= 1U << id % 32;
    }
    launch_grid(stream, static_cast<int>(width), static_cast<int>(height), kernel);
}

void show_classes(Crop& crop, const Stage& stage, const MaskView& mask_view) {
    if (mask_view.on_device != nullptr) return show_classes_on_device(crop, stage, mask_view);
    enum Choice : std::uint8_t { unknown, no, yes };
    std::vector<Choice> choices(std::size_t{1} << 8 * mask_view.bytes_per_pixel, unknown);
    show_mask_view(crop, mask_view, [&](std::uint16_t id) {
        if (choices[id] == unknown) choices[id] = has_label(stage, mask_view.label(id)) ? yes : no;
        return choices[id] == yes;
    });
}

UprightImage upright_image(const Item& box, const Stage& stage, const Crop& source, const sconce_rect& limit) {
    RotatedRect rect = source.upright ? source.upright->to_frame(rect_of(box)) : rect_of(box);
    if (stage.upright == Upright::wide || stage.upright == Upright::tall) {
        if ((rect.width < rect.height) == (stage.upright == Upright::wide)) rect = quarter_turned(rect, 1);
        rect.angle = std::remainder(rect.angle, 180);  // the smaller of the two turns
    }
    rect.width += 2 * (stage.margin + stage.margin_share * rect.width);
    rect.height += 2 * (stage.margin + stage.margin_share * rect.height);
    return {rect, limit};
}

void cut_items(const Stage& stage, const Crop& from, std::size_t first, const sconce_rect& limit,
               const Arena& box_masks, std::vector<Crop>& crops) {
    const Outcome& source = from.found;
    const bool boxes = stage.take == Take::boxes;
    const std::vector<Item>& items = (boxes ? source.boxes : source.regions).value();
    int taken = 0;
    for (std::size_t i = 0; i < items.size() && taken != stage.top; ++i) {
        const Item& item = items[i];
        if (!has_label(stage, item.label) || item.score < stage.min_score.value_or(-INFINITY)) continue;
        const sconce_rect area = covered_area(item, stage, from.upright ? from.upright->whole() : limit);
        if (area.width == 0 || area.height == 0) continue;
        ++taken;
        Crop& crop = crops.emplace_back();
        crop.parent = {stage.from, boxes ? SCONCE_LIST_BOXES : SCONCE_LIST_REGIONS, first + i};
        const bool turns = item.rotated && stage.upright != Upright::no;
        crop.upright = turns ? upright_image(item, stage, from, limit) : from.upright;
        crop.area = turns ? crop.upright->whole() : area;
        if (stage.as_mask && boxes) {
            const BoxMaskBlock& mask = source.box_masks.value()[i];
            show_mask(crop, box_masks.bytes_of(mask.data).data(), 1, mask.bounds,
                      [](int inside) { return inside != 0; });
        } else if (stage.as_mask) {
            show_mask_view(crop, source.mask_view.value(), [&](int id) { return id == item.id; });
        }
    }
}

}  // namespace

std::vector<Crop> cut_crops(const Stage& stage, std::span<const Crop> sources, const sconce_rect& limit,
                            const Arena& box_masks) {
    std::vector<Crop> crops;
    std::size_t first = 0;
    for (const Crop& source : sources) {
        if (stage.takes_items()) {
            cut_items(stage, source, first, limit, box_masks, crops);
            first += (stage.take == Take::boxes ? source.found.boxes : source.found.regions)->size();
            continue;
        }
        Crop& crop = crops.emplace_back();
        crop.parent = source.parent;
        crop.upright = source.upright;
        crop.area = source.area;
        crop.placement = source.placement;
        if (stage.take == Take::mask) show_classes(crop, stage, source.found.mask_view.value());
    }
    return crops;
}

}  // namespace sconce
