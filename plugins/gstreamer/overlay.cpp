#include "overlay.hpp"

#include <algorithm>
#include <limits>

#include "canvas.hpp"

namespace sconce::gst {
namespace {

constexpr std::size_t most_captions = 50, most_reasons = 3;

Rgb colour_of(int id) { return Palette().of_region(0, id); }

std::string scored(const char* label, double score) {
    std::array<char, G_ASCII_DTOSTR_BUF_SIZE> digits{};
    return std::string(label) + ' ' + g_ascii_formatd(digits.data(), digits.size(), "%.2f", score);
}

/// The best class of each stage that looked at that item, or at the frame.
std::vector<std::string> grades_of(const std::vector<sconce_item>& classes, std::int32_t list, std::int32_t index) {
    std::vector<std::string> grades;
    std::optional<std::uint32_t> last_stage;
    for (const sconce_item& item : classes) {
        if (item.parent_list != list || item.parent != index || item.stage == last_stage) continue;
        last_stage = item.stage;
        grades.push_back(scored(item.label, item.score));
    }
    return grades;
}

/// A result does not name its background, but that class has no regions.
void tint_mask(CairoCanvas& canvas, const FrameOutcome& outcome) {
    std::vector<char> shown(std::numeric_limits<std::uint16_t>::max() + 1, !outcome.result.has(SCONCE_LIST_REGIONS));
    shown[0] = false;
    for (const sconce_item& region : outcome.items(SCONCE_LIST_REGIONS)) shown.at(region.id) = true;
    const sconce_mask mask = outcome.result.mask();
    for (std::size_t y = 0, at = 0; y < mask.height; ++y) {
        for (std::size_t x = 0; x < mask.width; ++x, ++at) {
            const int id = mask.bytes_per_pixel == 1 ? static_cast<const std::uint8_t*>(mask.data)[at]
                                                     : static_cast<const std::uint16_t*>(mask.data)[at];
            if (shown[id]) canvas.tint(x, y, colour_of(id));
        }
    }
}

void tint_objects(CairoCanvas& canvas, const FrameOutcome& outcome) {
    const std::vector<sconce_item> boxes = outcome.items(SCONCE_LIST_BOXES);
    for (std::uint32_t i = 0; i < boxes.size(); ++i) {
        auto object = sized<sconce_box_mask>();
        if (sconce_result_box_mask(outcome.result.handle(), i, &object) != SCONCE_OK) continue;
        for (std::size_t y = 0, at = 0; y < object.bounds.height; ++y) {
            for (std::size_t x = 0; x < object.bounds.width; ++x, ++at) {
                if (object.data[at] != 0)
                    canvas.tint(object.bounds.x + x, object.bounds.y + y, colour_of(boxes[i].id + 1));
            }
        }
    }
}

void draw_areas(CairoCanvas& canvas, const FrameOutcome& outcome) {
    if (outcome.status != SCONCE_OK) return;
    tint_objects(canvas, outcome);
    if (outcome.result.has_mask()) return tint_mask(canvas, outcome);
    std::uint32_t index = 0;
    for (const sconce_item& region : outcome.items(SCONCE_LIST_REGIONS))
        canvas.fill(outcome.result.contour(index++), colour_of(region.id));
}

void draw_summary(CairoCanvas& canvas, const FrameOutcome& outcome) {
    const std::optional<bool> passed = outcome.passed();
    if (passed) canvas.caption(*passed ? "PASS" : "FAIL", {}, *passed ? Palette::pass : Palette::fail);
    if (outcome.status != SCONCE_OK) return canvas.caption(outcome.error, {}, Palette::fail);
    const std::vector<sconce_reason> reasons = passed ? outcome.result.reasons() : std::vector<sconce_reason>();
    for (std::size_t i = 0; i < std::min(reasons.size(), most_reasons); ++i)
        canvas.caption(std::string(reasons[i].name) + ": " + reasons[i].text, {}, Palette::fail);
    if (double score = 0; sconce_result_anomaly_score(outcome.result.handle(), &score) == SCONCE_OK)
        canvas.caption(scored("anomaly score", score), {}, Palette::neutral);
    for (const std::string& grade : grades_of(outcome.items(SCONCE_LIST_CLASSES), 0, -1))
        canvas.caption(grade, {}, Palette::neutral);
}

/// Calls `draw` with the list, index, item, outline and colour of each box and region.
template <class Draw>
void for_each_item(const CairoCanvas& canvas, const FrameOutcome& outcome, const Draw& draw) {
    for (const std::int32_t list : {SCONCE_LIST_BOXES, SCONCE_LIST_REGIONS}) {
        // A detector has no background, so its class 0 takes the first bright colour.
        const bool is_box = list == SCONCE_LIST_BOXES;
        const double gap = is_box ? 0 : 2 * canvas.weight();
        std::int32_t index = 0;
        for (const sconce_item& item : outcome.items(list)) {
            const Rectangle around{item.x - gap, item.y - gap, item.width + 2 * gap, item.height + 2 * gap};
            draw(list, index++, item, around, colour_of(item.id + (is_box ? 1 : 0)));
        }
    }
}

void draw(CairoCanvas& canvas, const FrameOutcome& outcome) {
    draw_areas(canvas, outcome);
    for_each_item(canvas, outcome, [&](auto list, auto, const auto&, const Rectangle& around, const Rgb& colour) {
        canvas.frame(around, canvas.weight() * (list == SCONCE_LIST_BOXES ? 2 : 1), colour);
    });
    draw_summary(canvas, outcome);
    const std::vector<sconce_item> classes = outcome.items(SCONCE_LIST_CLASSES);
    for_each_item(canvas, outcome,
                  [&](auto list, auto index, const auto& item, const auto& around, const auto& colour) {
                      if (static_cast<std::size_t>(index) >= most_captions) return;
                      std::string text = scored(item.label, item.score);
                      for (const std::string& grade : grades_of(classes, list, index)) text += ", " + grade;
                      canvas.caption(text, around, colour);
                  });
}

gboolean copy_meta_unless_of_the_pixels(GstBuffer* input, GstMeta** meta, gpointer output) {
    const GstMetaInfo& info = *(*meta)->info;
    const auto concerns = [&](const char* tag) {
        return gst_meta_api_type_has_tag(info.api, g_quark_from_string(tag));
    };
    GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
    if (info.transform_func != nullptr && !concerns(GST_META_TAG_MEMORY_STR) &&
        !concerns(GST_META_TAG_VIDEO_COLORSPACE_STR))
        info.transform_func(static_cast<GstBuffer*>(output), *meta, input, _gst_meta_transform_copy, &whole);
    return TRUE;
}

}  // namespace

BufferRef draw_overlay(const VideoFormat& format, GstBuffer* input, const FrameOutcome& outcome) {
    const gsize size = gsize{4} * format.info.width * format.info.height;
    auto* pixels = static_cast<std::uint8_t*>(g_try_malloc0(size));
    if (pixels == nullptr) throw std::bad_alloc();
    BufferRef output(gst_buffer_new_wrapped(pixels, size));
    gst_buffer_copy_into(output.get(), input, GstBufferCopyFlags(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0,
                         static_cast<gsize>(-1));
    gst_buffer_foreach_meta(input, copy_meta_unless_of_the_pixels, output.get());
    try {
        MappedFrame(format, input).to_colour(pixels);
    } catch (const Exception&) {
        // The outcome has this error already, and it is drawn on black.
    }
    CairoCanvas canvas(pixels, format.info.width, format.info.height);
    draw(canvas, outcome);
    return output;
}

}  // namespace sconce::gst
