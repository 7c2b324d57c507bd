#include "overlay.hpp"

#include <algorithm>
#include <limits>

#include "painter.hpp"

namespace sconce::gst {
namespace {

/// How many stages the result has, and the last of them that has a mask.
std::pair<std::uint32_t, std::uint32_t> stages_of(const Result& result) {
    if (result.info().task != SCONCE_TASK_PIPELINE) return {1, 0};
    auto mask = sized<sconce_mask>();
    for (std::uint32_t stage = 0, with_mask = 0;; ++stage) {
        const sconce_status status = sconce_result_stage_mask(result.handle(), stage, &mask);
        if (status == SCONCE_OK) with_mask = stage;
        if (status != SCONCE_OK && status != SCONCE_ERROR_NOT_COMPUTED) return {stage, with_mask};
    }
}

/// A result does not name its background, but that class has no regions.
void tint_mask(CairoPainter& painter, const FrameOutcome& outcome, const Palette& palette, std::uint32_t stage) {
    std::vector<char> shown(std::numeric_limits<std::uint16_t>::max() + 1, !outcome.result.has(SCONCE_LIST_REGIONS));
    shown[0] = false;
    for (const sconce_item& region : outcome.items(SCONCE_LIST_REGIONS)) {
        if (region.stage == stage) shown.at(region.id) = true;
    }
    const sconce_mask mask = outcome.result.mask();
    for (std::size_t y = 0, at = 0; y < mask.height; ++y) {
        for (std::size_t x = 0; x < mask.width; ++x, ++at) {
            const int id = mask.bytes_per_pixel == 1 ? static_cast<const std::uint8_t*>(mask.data)[at]
                                                     : static_cast<const std::uint16_t*>(mask.data)[at];
            if (shown[id]) painter.tint(x, y, palette.of_region(stage, id));
        }
    }
}

void tint_objects(CairoPainter& painter, const FrameOutcome& outcome, const Palette& palette) {
    const std::vector<sconce_item> boxes = outcome.items(SCONCE_LIST_BOXES);
    for (std::uint32_t i = 0; i < boxes.size(); ++i) {
        auto object = sized<sconce_box_mask>();
        if (sconce_result_box_mask(outcome.result.handle(), i, &object) != SCONCE_OK) continue;
        const Rgb colour = palette.of_box(boxes[i].stage, boxes[i].id);
        for (std::size_t y = 0, at = 0; y < object.bounds.height; ++y) {
            for (std::size_t x = 0; x < object.bounds.width; ++x, ++at) {
                if (object.data[at] != 0) painter.tint(object.bounds.x + x, object.bounds.y + y, colour);
            }
        }
    }
}

void draw(CairoPainter& painter, const FrameOutcome& outcome) {
    OverlayContent content{.passed = outcome.passed(), .classes_of_the_frame = 1};
    if (outcome.status != SCONCE_OK) {
        content.reasons = {{0, 0, 0, -1, outcome.error.c_str(), ""}};
        return painter.paint(content);
    }
    const Result& result = outcome.result;
    const auto [stages, stage_of_mask] = stages_of(result);
    content.palette = Palette(stages);
    if (content.passed) content.reasons = result.reasons();
    if (double score = 0; sconce_result_anomaly_score(result.handle(), &score) == SCONCE_OK)
        content.anomaly_score = score;
    content.regions = outcome.shapes(SCONCE_LIST_REGIONS);
    content.boxes = outcome.shapes(SCONCE_LIST_BOXES);
    content.classes = outcome.items(SCONCE_LIST_CLASSES);

    tint_objects(painter, outcome, content.palette);
    if (result.has_mask()) {
        tint_mask(painter, outcome, content.palette, stage_of_mask);
    } else {
        for (std::uint32_t i = 0; i < content.regions.size(); ++i) {
            const sconce_item& region = content.regions[i].item;
            painter.fill(result.contour(i), content.palette.of_region(region.stage, region.id));
        }
    }
    painter.paint(content);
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
    CairoPainter painter(pixels, format.info.width, format.info.height);
    draw(painter, outcome);
    return output;
}

}  // namespace sconce::gst
