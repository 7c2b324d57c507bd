// The exports that read a handle's result.
#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "arguments.hpp"
#include "sconce_flat.h"
#include "session.hpp"

using namespace sconce;
using namespace sconce::flat;

namespace {

static_assert(int{SCONCE_FLAT_CLASSES} == SCONCE_LIST_CLASSES && int{SCONCE_FLAT_REGIONS} == SCONCE_LIST_REGIONS &&
              int{SCONCE_FLAT_BOXES} == SCONCE_LIST_BOXES);

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

template <class Read>
std::int32_t with_result(std::int32_t handle, const Read& read) {
    return with_session(handle, [&](const Session& session) {
        const Shared<sconce_result> result = session.result.get();
        if (result) return read(result.get());
        // A host wires its calls in a row, and reads the message at the end: the cause must still be in it.
        const std::string lead = "this handle has no result", cause = session.message.get();
        if (cause.starts_with(lead)) fail(SCONCE_ERROR_NOT_COMPUTED, cause);
        fail(SCONCE_ERROR_NOT_COMPUTED, lead, cause.empty() ? ". Run a frame first" : ", after this error: ", cause);
    });
}

std::uint32_t length_of(sconce_result result, std::int32_t list) {
    std::uint32_t length = 0;
    check(front().result_count(result, list, &length));
    return length;
}

sconce_item item_of(sconce_result result, std::int32_t list, std::uint32_t index) {
    return fetch<sconce_item>(front().result_item, result, list, index);
}

std::array<double, SCONCE_FLAT_COLUMNS> columns_of(sconce_result result, std::int32_t list, std::uint32_t index) {
    const sconce_item item = item_of(result, list, index);
    const sconce_shape shape =
        list == SCONCE_LIST_REGIONS
            ? fetch<sconce_shape>(front().result_shape, result, index)
            : sconce_shape{0, 0, no_value, no_value, no_value, no_value, no_value, no_value, no_value};
    const auto number = [](auto whole) { return static_cast<double>(whole); };
    // clang-format off
    return {number(item.id), item.score, item.x, item.y, item.width, item.height, number(item.area),
            number(item.stage), number(item.parent_list), number(item.parent),
            shape.centroid_x, shape.centroid_y, shape.center_x, shape.center_y, shape.length, shape.breadth, shape.angle};
    // clang-format on
}

/// `row_of` gives an array of doubles for each item of the list.
template <class RowOf>
std::int32_t fill_table(std::int32_t handle, std::int32_t list, double* table, std::int32_t capacity,
                        std::int32_t* count, const RowOf& row_of) {
    give(count, 0);
    return with_result(handle, [&](sconce_result result) {
        const std::uint32_t length = length_of(result, list);
        give(count, length);
        check_room(table, capacity, std::uint64_t{length} * std::tuple_size_v<decltype(row_of(result, 0))>,
                   "the table");
        for (std::uint32_t i = 0; i < length; ++i) table = std::ranges::copy(row_of(result, i), table).out;
    });
}

void copy_floats(const sconce_tensor& map, float* target, std::int32_t capacity, const char* name) {
    check_room(target, capacity, map.size / sizeof(float), name);
    std::memcpy(target, map.data, static_cast<std::size_t>(map.size));
}

}  // namespace

int32_t sconce_flat_verdict(int32_t handle, int32_t* passed) {
    give(passed, SCONCE_VERDICT_FAIL);
    return with_result(
        handle, [&](sconce_result result) { check(front().result_verdict(result, required(passed, "passed"))); });
}

int32_t sconce_flat_reasons(int32_t handle, char* text, int32_t capacity, int32_t* needed) {
    clear_text(text, capacity, needed);
    return with_result(handle, [&](sconce_result result) {
        std::string lines;
        for (std::uint32_t i = 0, length = length_of(result, SCONCE_LIST_REASONS); i < length; ++i) {
            const auto reason = fetch<sconce_reason>(front().result_reason, result, i);
            lines.append(i == 0 ? "" : "\n").append(reason.name).append(": ").append(reason.text);
        }
        write_text(lines, text, capacity, needed);
    });
}

int32_t sconce_flat_json(int32_t handle, char* json, int32_t capacity, int32_t* needed) {
    clear_text(json, capacity, needed);
    return with_result(handle, [&](sconce_result result) {
        write_text(fetch_text(front().result_json, result), json, capacity, needed);
    });
}

int32_t sconce_flat_size(int32_t handle, int32_t* width, int32_t* height) {
    give(width, 0);
    give(height, 0);
    return with_result(handle, [&](sconce_result result) {
        const auto info = fetch<sconce_result_info>(front().result_get_info, result);
        give(required(width, "width"), info.width);
        give(required(height, "height"), info.height);
    });
}

int32_t sconce_flat_count(int32_t handle, int32_t list, int32_t* count) {
    give(count, 0);
    return with_result(handle, [&](sconce_result result) { give(required(count, "count"), length_of(result, list)); });
}

int32_t sconce_flat_items(int32_t handle, int32_t list, double* table, int32_t capacity, int32_t* count) {
    return fill_table(handle, list, table, capacity, count,
                      [&](sconce_result result, std::uint32_t i) { return columns_of(result, list, i); });
}

int32_t sconce_flat_measures(int32_t handle, int32_t list, int32_t unit, double* table, int32_t capacity,
                             int32_t* count) {
    return fill_table(handle, list, table, capacity, count, [&](sconce_result result, std::uint32_t i) {
        const auto m = fetch<sconce_measures>(front().result_measures, result, list, i, unit);
        return std::array{m.x,          m.y,          m.width,  m.height,  m.area, m.perimeter,
                          m.centroid_x, m.centroid_y, m.length, m.breadth, m.angle};
    });
}

int32_t sconce_flat_rotated_box(int32_t handle, int32_t index, double* box, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) {
        const auto found = fetch<sconce_rotated_box>(front().result_rotated_box, result, not_negative(index, "index"));
        const std::array numbers{found.center_x, found.center_y, found.width, found.height, found.angle};
        check_room(box, capacity, numbers.size(), "the box");
        std::ranges::copy(numbers, box);
    });
}

int32_t sconce_flat_keypoints(int32_t handle, int32_t index, double* points, int32_t capacity, int32_t* count) {
    give(count, 0);
    return with_result(handle, [&](sconce_result result) {
        const std::uint32_t box = not_negative(index, "index");
        std::uint32_t length = 0;
        const sconce_status counted = front().result_copy_keypoints(result, box, nullptr, 0, &length);
        if (counted != SCONCE_ERROR_BUFFER_TOO_SMALL) check(counted);
        give(count, length);
        check_room(points, capacity, std::uint64_t{3} * length, "the array of points");
        check(front().result_copy_keypoints(result, box, points, length, &length));
    });
}

int32_t sconce_flat_rows(int32_t handle, int32_t list, uint64_t* rows, int32_t capacity, int32_t* count) {
    give(count, 0);
    return with_result(handle, [&](sconce_result result) {
        const std::uint32_t length = length_of(result, list);
        give(count, length);
        check_room(rows, capacity, length, "the array of rows");
        for (std::uint32_t i = 0; i < length; ++i) rows[i] = item_of(result, list, i).row;
    });
}

int32_t sconce_flat_label(int32_t handle, int32_t list, int32_t index, char* text, int32_t capacity, int32_t* needed) {
    clear_text(text, capacity, needed);
    return with_result(handle, [&](sconce_result result) {
        write_text(item_of(result, list, not_negative(index, "index")).label, text, capacity, needed);
    });
}

int32_t sconce_flat_contour(int32_t handle, int32_t index, double* points, int32_t capacity, int32_t* count) {
    give(count, 0);
    return with_result(handle, [&](sconce_result result) {
        const std::uint32_t region = not_negative(index, "index");
        std::uint32_t corners = fetch<sconce_shape>(front().result_shape, result, region).contour_points;
        give(count, corners);
        check_room(points, capacity, std::uint64_t{2} * corners, "the array of points");
        check(front().result_copy_contour(result, region, points, corners, &corners));
    });
}

int32_t sconce_flat_mask(int32_t handle, int32_t stage, uint8_t* mask, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) { write_mask(result, stage, mask, capacity); });
}

int32_t sconce_flat_mask16(int32_t handle, int32_t stage, uint16_t* mask, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) { write_mask(result, stage, mask, capacity); });
}

int32_t sconce_flat_box_mask(int32_t handle, int32_t index, uint8_t* mask, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) {
        const auto frame = fetch<sconce_result_info>(front().result_get_info, result);
        const auto object = fetch<sconce_box_mask>(front().result_box_mask, result, not_negative(index, "index"));
        const sconce_rect& bounds = object.bounds;
        const std::size_t pixels = std::size_t{frame.width} * frame.height;
        check_room(mask, capacity, pixels, "the mask");
        std::fill_n(mask, pixels, std::uint8_t{0});
        for (std::size_t y = 0; y < bounds.height; ++y)
            std::copy_n(object.data + y * bounds.width, bounds.width, mask + (bounds.y + y) * frame.width + bounds.x);
    });
}

int32_t sconce_flat_anomaly_score(int32_t handle, double* score) {
    give(score, no_value);
    return with_result(handle, [&](sconce_result result) {
        double found = 0;
        check(front().result_anomaly_score(result, &found));
        *required(score, "score") = found;
    });
}

int32_t sconce_flat_heat_map(int32_t handle, float* heat, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) {
        copy_floats(fetch<sconce_tensor>(front().result_heat_map, result), heat, capacity, "the heat map");
    });
}

int32_t sconce_flat_probabilities(int32_t handle, float* probabilities, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) {
        copy_floats(fetch<sconce_tensor>(front().result_probabilities, result), probabilities, capacity, "the map");
    });
}

int32_t sconce_flat_overlay(int32_t handle, const void* pixels, int32_t bytes, int32_t width, int32_t height,
                            int32_t stride, uint32_t format, uint8_t* bgr, int32_t capacity) {
    return with_result(handle, [&](sconce_result result) {
        const sconce_frame frame = frame_of(pixels, bytes, width, height, stride, format, 0);
        check_room(bgr, capacity, std::uint64_t{3} * frame.width * frame.height, "the overlay");
        sconce_buffer buffer = nullptr;
        const auto overlay = fetch<sconce_frame>(front().result_overlay, result, &frame, &buffer);
        const Shared<sconce_buffer> owner(buffer, front().release);
        std::memcpy(bgr, overlay.planes[0].data, std::size_t{3} * frame.width * frame.height);
    });
}

int32_t sconce_flat_tensor(int32_t handle, int32_t index, void* bytes, int32_t capacity, int32_t* needed) {
    give(needed, 0);
    return with_result(handle, [&](sconce_result result) {
        const auto tensor = fetch<sconce_tensor>(front().result_tensor, result, not_negative(index, "index"));
        give(needed, std::min<std::uint64_t>(tensor.size, INT32_MAX));
        check_room(bytes, capacity, tensor.size, "the array of bytes");
        if (tensor.size > 0) std::memcpy(bytes, tensor.data, static_cast<std::size_t>(tensor.size));
    });
}
