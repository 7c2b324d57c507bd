#include "outcome.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <cmath>

namespace sconce::gst {
namespace {

constexpr const char* result_meta = "SconceResultMeta";

/// Above those that earlier elements gave, so that a parent is never ambiguous.
gint first_free_id(GstBuffer* buffer) {
    gint id = 0;
    gpointer state = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta_filtered(buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE))
        id = std::max(id, reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta)->id + 1);
    return id;
}

GstStructure* fields_of(const char* name, const sconce_item& item) {
    // clang-format off
    return gst_structure_new(name,
                             "label", G_TYPE_STRING, item.label,
                             "class", G_TYPE_INT, item.id,
                             "score", G_TYPE_DOUBLE, item.score,
                             "stage", G_TYPE_UINT, item.stage, nullptr);
    // clang-format on
}

void add_numbers(GstStructure* fields, std::initializer_list<std::pair<const char*, double>> numbers) {
    for (const auto& [name, value] : numbers) gst_structure_set(fields, name, G_TYPE_DOUBLE, value, nullptr);
}

void add_shape(GstStructure* fields, const Result& result, std::int32_t list, std::uint32_t index,
               const OverlayItem& found) {
    if (list == SCONCE_LIST_REGIONS) {
        const sconce_shape shape = result.shape(index);
        add_numbers(fields, {{"centroid-x", shape.centroid_x},
                             {"centroid-y", shape.centroid_y},
                             {"center-x", shape.center_x},
                             {"center-y", shape.center_y},
                             {"length", shape.length},
                             {"breadth", shape.breadth},
                             {"angle", shape.angle}});
    }
    if (const auto& box = found.rotated) {
        add_numbers(fields, {{"center-x", box->center_x},
                             {"center-y", box->center_y},
                             {"width", box->width},
                             {"height", box->height},
                             {"angle", box->angle}});
    }
    if (found.length_mm > 0) {
        const sconce_measures mm = result.measures(list, index, SCONCE_UNIT_MILLIMETERS);
        add_numbers(fields, {{"length-mm", mm.length}, {"breadth-mm", mm.breadth}, {"area-mm2", mm.area}});
    }
}

void add_keypoints(GstVideoRegionOfInterestMeta* meta, const std::vector<double>& points) {
    for (std::size_t i = 0; i + 2 < points.size(); i += 3) {
        GstStructure* fields = gst_structure_new_empty("sconce-keypoint");
        gst_video_region_of_interest_meta_add_param(meta, fields);
        add_numbers(fields, {{"x", points[i]}, {"y", points[i + 1]}, {"score", points[i + 2]}});
    }
}

/// The smallest rectangle of whole pixels around the item.
GstVideoRegionOfInterestMeta* add_rectangle(GstBuffer* buffer, const sconce_item& item) {
    const auto whole = [](double value) { return static_cast<guint>(std::max(value, 0.0)); };
    const guint left = whole(item.x), top = whole(item.y);
    return gst_buffer_add_video_region_of_interest_meta(buffer, item.label, left, top,
                                                        whole(std::ceil(item.x + item.width) - left),
                                                        whole(std::ceil(item.y + item.height) - top));
}

void add_items(GstBuffer* buffer, const FrameOutcome& outcome) {
    const gint first_id = first_free_id(buffer);
    const std::size_t boxes = outcome.items(SCONCE_LIST_BOXES).size();
    const auto place_of_parent = [&](const sconce_item& item) {
        return (item.parent_list == SCONCE_LIST_REGIONS ? boxes : 0) + static_cast<std::size_t>(item.parent);
    };
    std::vector<GstVideoRegionOfInterestMeta*> added;
    for (const std::int32_t list : {SCONCE_LIST_BOXES, SCONCE_LIST_REGIONS}) {
        std::uint32_t index = 0;
        for (const OverlayItem& found : outcome.shapes(list)) {
            const sconce_item& item = found.item;
            GstVideoRegionOfInterestMeta* meta = add_rectangle(buffer, item);
            meta->id = first_id + static_cast<gint>(added.size());
            meta->parent_id = item.parent < 0 ? -1 : first_id + static_cast<gint>(place_of_parent(item));
            GstStructure* fields = fields_of(list == SCONCE_LIST_BOXES ? "sconce-box" : "sconce-region", item);
            gst_video_region_of_interest_meta_add_param(meta, fields);
            gst_structure_set(fields, "index", G_TYPE_UINT, index, "area", G_TYPE_UINT64, guint64{item.area}, nullptr);
            add_shape(fields, outcome.result, list, index, found);
            add_keypoints(meta, found.keypoints);
            added.push_back(meta);
            ++index;
        }
    }
    for (const sconce_item& item : outcome.items(SCONCE_LIST_CLASSES)) {
        if (item.parent < 0) continue;
        GstVideoRegionOfInterestMeta* parent = added.at(place_of_parent(item));
        gst_video_region_of_interest_meta_add_param(parent, fields_of("sconce-class", item));
    }
}

gboolean copy_field(GQuark field, const GValue* value, gpointer target) {
    gst_structure_id_set_value(static_cast<GstStructure*>(target), field, value);
    return TRUE;
}

bool fails(const GstStructure* fields) { return g_strcmp0(gst_structure_get_string(fields, "verdict"), "fail") == 0; }

}  // namespace

std::optional<bool> FrameOutcome::passed() const {
    if (status != SCONCE_OK) return false;
    return result.has(SCONCE_LIST_REASONS) ? std::optional(result.passed()) : std::nullopt;
}

std::vector<sconce_item> FrameOutcome::items(std::int32_t list) const {
    if (status != SCONCE_OK || !result.has(list)) return {};
    return list == SCONCE_LIST_BOXES     ? result.boxes()
           : list == SCONCE_LIST_REGIONS ? result.regions()
                                         : result.classes();
}

std::vector<OverlayItem> FrameOutcome::shapes(std::int32_t list) const {
    std::vector<OverlayItem> all;
    const std::vector<sconce_item> found = items(list);
    if (found.empty()) return all;
    const bool has_millimetres = result.info().pixel_width_mm > 0;
    // A box has what its stage's first one has, and to ask for anything else costs an exception.
    bool is_rotated = false, has_keypoints = false;
    for (std::uint32_t i = 0, points = 0; i < found.size(); ++i) {
        if (list == SCONCE_LIST_BOXES && (i == 0 || found[i].stage != found[i - 1].stage)) {
            auto box = sized<sconce_rotated_box>();
            is_rotated = sconce_result_rotated_box(result.handle(), i, &box) == SCONCE_OK;
            sconce_result_copy_keypoints(result.handle(), i, nullptr, 0, &points);
            has_keypoints = points > 0;
        }
        OverlayItem& shape = all.emplace_back(OverlayItem{found[i]});
        if (is_rotated) shape.rotated = result.rotated_box(i);
        if (has_keypoints) shape.keypoints = result.keypoints(i);
        if (has_millimetres) shape.length_mm = result.measures(list, i, SCONCE_UNIT_MILLIMETERS).length;
    }
    return all;
}

void register_result_meta() {
    const gchar* no_tags[] = {nullptr};
    gst_meta_register_custom(result_meta, no_tags, nullptr, nullptr, nullptr);
}

Structure describe(const FrameOutcome& outcome, GstBuffer* buffer) {
    // clang-format off
    Structure fields(gst_structure_new("sconce-result",
                                       "frame", G_TYPE_UINT64, guint64{outcome.frame},
                                       "timestamp", G_TYPE_UINT64, GST_BUFFER_PTS(buffer),
                                       "offset", G_TYPE_UINT64, GST_BUFFER_OFFSET(buffer), nullptr));
    // clang-format on
    const auto set = [&](const char* name, const std::string& text) {
        const Owned<gchar, g_free> valid(g_utf8_make_valid(text.c_str(), -1));  // a path in an error may not be
        gst_structure_set(fields.get(), name, G_TYPE_STRING, valid.get(), nullptr);
    };
    set("status", sconce_status_name(outcome.status));
    const std::optional<bool> passed = outcome.passed();
    if (passed) set("verdict", *passed ? "pass" : "fail");
    if (outcome.status != SCONCE_OK) {
        set("error", outcome.error);
        return fields;
    }
    if (passed) {
        std::string lines;
        for (const sconce_reason& reason : outcome.result.reasons())
            lines.append(lines.empty() ? "" : "\n").append(reason.name).append(": ").append(reason.text);
        set("reasons", lines);
    }
    set("json", outcome.result.json());
    return fields;
}

void annotate(GstBuffer* writable, const FrameOutcome& outcome, const GstStructure* description) {
    GstCustomMeta* earlier = gst_buffer_get_custom_meta(writable, result_meta);
    GstStructure* fields = gst_custom_meta_get_structure(gst_buffer_add_custom_meta(writable, result_meta));
    // Readers look at the first meta, so an earlier element's pass must not stand in front of this one's fail.
    if (GstStructure* first = earlier != nullptr ? gst_custom_meta_get_structure(earlier) : nullptr;
        first != nullptr && fails(description) && !fails(first)) {
        gst_structure_foreach(first, copy_field, fields);
        gst_structure_remove_all_fields(first);
        fields = first;
    }
    gst_structure_foreach(description, copy_field, fields);
    add_items(writable, outcome);
}

}  // namespace sconce::gst
