// The exports that read a result.
#include "base/geometry.hpp"
#include "boundary.hpp"
#include "result/result_json.hpp"

using namespace sconce;

namespace {

template <class Work>
sconce_status with_result(sconce_result handle, const Work& work) {
    return guarded([&] { work(*handles::get<Result>(handle)); });
}

template <class T>
const T& entry(const std::vector<T>& list, std::uint32_t index) {
    if (index >= list.size()) fail(SCONCE_ERROR_ARGUMENT, "index ", index, " is beyond a list of ", list.size());
    return list[index];
}

sconce_item to_c(const Item& item) {
    return {0,          item.id,     item.score,         item.x,   item.y,           item.width, item.height, item.area,
            item.stage, item.parent, item.label.c_str(), item.row, item.parent_list, 0};
}

sconce_mask to_c(const Result& result, const MaskBlock& block) {
    return {0, block.bytes_per_pixel, block.width, block.height, result.bytes(block.data).data()};
}

sconce_tensor to_c(const Result& result, const TensorBlock& block) {
    const auto rank = static_cast<std::uint32_t>(std::min<std::size_t>(block.shape.size(), SCONCE_MAX_RANK));
    sconce_tensor view{0,
                       static_cast<std::int32_t>(block.type),
                       rank,
                       0,
                       {},
                       block.data.length,
                       result.bytes(block.data).data(),
                       block.name.c_str()};
    std::copy_n(block.shape.begin(), rank, view.shape);
    return view;
}

}  // namespace

sconce_status sconce_result_get_info(sconce_result result, sconce_result_info* info) {
    return with_result(result, [&](const Result& found) {
        const ResultBlock& block = found.block;
        const Timings& time = block.timings;
        write_struct(info, "info",
                     {0,
                      block.task,
                      block.width,
                      block.height,
                      block.tag,
                      time.queue,
                      time.upload,
                      time.preprocess,
                      time.network,
                      time.postprocess,
                      found.total_ms,
                      found.model->name.c_str(),
                      found.model->sha256.c_str(),
                      found.model->recipe_sha256.c_str(),
                      found.judgement ? found.judgement->rules_sha256.c_str() : "",
                      found.model->device.c_str(),
                      found.model->precision.c_str(),
                      found.judgement ? found.judgement->rules_revision : 0,
                      found.model->engine.c_str(),
                      found.pixel_size.x,
                      found.pixel_size.y});
    });
}

sconce_status sconce_result_count(sconce_result result, int32_t list, uint32_t* count) {
    return guarded([&] {
        std::uint32_t& length = cleared(count, "count");
        const auto found = handles::get<Result>(result);
        length = static_cast<std::uint32_t>(list == SCONCE_LIST_TENSORS     ? found->tensors().size()
                                            : list == SCONCE_LIST_OPERATORS ? found->operators().size()
                                            : list == SCONCE_LIST_REASONS   ? found->reasons().size()
                                                                            : found->items(list).size());
    });
}

sconce_status sconce_result_item(sconce_result result, int32_t list, uint32_t index, sconce_item* item) {
    return with_result(result,
                       [&](const Result& found) { write_struct(item, "item", to_c(entry(found.items(list), index))); });
}

sconce_status sconce_result_copy_items(sconce_result result, int32_t list, sconce_item* items, uint32_t capacity,
                                       uint32_t* count) {
    return guarded([&] {
        std::uint32_t& length = cleared(count, "count");
        const auto found = handles::get<Result>(result);
        const std::vector<Item>& all = found->items(list);
        length = static_cast<std::uint32_t>(all.size());
        check_capacity(capacity, all.size(), "items");
        for (std::size_t i = 0; i < all.size(); ++i) write_struct(items, "items", to_c(all[i]), i);
    });
}

sconce_status sconce_result_shape(sconce_result result, uint32_t index, sconce_shape* shape) {
    return with_result(result, [&](const Result& found) {
        const Item& region = entry(found.items(SCONCE_LIST_REGIONS), index);
        const RotatedBox box = smallest_box(region.contour);
        write_struct(shape, "shape",
                     {0, static_cast<std::uint32_t>(region.contour.size()), region.x + region.centroid_x,
                      region.y + region.centroid_y, region.x + box.center_x, region.y + box.center_y, box.length,
                      box.breadth, box.angle});
    });
}

sconce_status sconce_result_copy_contour(sconce_result result, uint32_t index, double* points, uint32_t capacity,
                                         uint32_t* count) {
    return guarded([&] {
        std::uint32_t& length = cleared(count, "count");
        const auto found = handles::get<Result>(result);
        const Item& region = entry(found->items(SCONCE_LIST_REGIONS), index);
        length = static_cast<std::uint32_t>(region.contour.size());
        check_capacity(capacity, length, "points");
        if (length == 0) return;
        double* next = not_null(points, "points");
        for (const Corner& corner : region.contour) {
            *next++ = region.x + corner.x;
            *next++ = region.y + corner.y;
        }
    });
}

sconce_status sconce_result_rotated_box(sconce_result result, uint32_t index, sconce_rotated_box* box) {
    return with_result(result, [&](const Result& found) {
        const Item& item = entry(found.items(SCONCE_LIST_BOXES), index);
        if (!item.rotated)
            fail(SCONCE_ERROR_NOT_COMPUTED, "box ", index, " is upright: a rotated one takes ",
                 tasks_that_give(gives::rotated_boxes));
        const auto [x, y, width, height, angle] = *item.rotated;
        write_struct(box, "box", {0, 0, item.x + x, item.y + y, width, height, angle});
    });
}

sconce_status sconce_result_copy_keypoints(sconce_result result, uint32_t index, double* points, uint32_t capacity,
                                           uint32_t* count) {
    return guarded([&] {
        std::uint32_t& length = cleared(count, "count");
        const auto found = handles::get<Result>(result);
        const Item& box = entry(found->items(SCONCE_LIST_BOXES), index);
        if (box.keypoints.empty())
            fail(SCONCE_ERROR_NOT_COMPUTED, "box ", index, " has no key points: that takes ",
                 tasks_that_give(gives::keypoints));
        length = static_cast<std::uint32_t>(box.keypoints.size());
        check_capacity(capacity, length, "points");
        double* next = not_null(points, "points");
        for (const Keypoint& point : box.keypoints) {
            *next++ = box.x + point.x;
            *next++ = box.y + point.y;
            *next++ = point.score;
        }
    });
}

sconce_status sconce_result_verdict(sconce_result result, int32_t* verdict) {
    if (verdict != nullptr) *verdict = SCONCE_VERDICT_FAIL;
    return with_result(result, [&](const Result& found) {
        *not_null(verdict, "verdict") = found.reasons().empty() ? SCONCE_VERDICT_PASS : SCONCE_VERDICT_FAIL;
    });
}

sconce_status sconce_result_reason(sconce_result result, uint32_t index, sconce_reason* reason) {
    return with_result(result, [&](const Result& found) {
        const Reason& why = entry(found.reasons(), index);
        write_struct(reason, "reason", {0, why.rule, why.list, why.index, why.name.c_str(), why.text.c_str()});
    });
}

sconce_status sconce_result_json(sconce_result result, char* json, uint64_t capacity, uint64_t* needed) {
    return with_result(result, [&](const Result& found) { copy_text(result_json(found), json, capacity, needed); });
}

sconce_status sconce_result_mask(sconce_result result, sconce_mask* mask) {
    return with_result(result, [&](const Result& found) { write_struct(mask, "mask", to_c(found, found.mask())); });
}

sconce_status sconce_result_stage_mask(sconce_result result, uint32_t stage, sconce_mask* mask) {
    return with_result(result,
                       [&](const Result& found) { write_struct(mask, "mask", to_c(found, found.stage_mask(stage))); });
}

sconce_status sconce_result_copy_mask(sconce_result result, void* data, uint64_t capacity, int64_t stride) {
    return with_result(result, [&](const Result& found) {
        const MaskBlock& mask = found.mask();
        const std::size_t row_bytes = std::size_t{mask.width} * mask.bytes_per_pixel;
        const Rows target =
            rows_in({not_null(data, "data"), capacity, stride}, row_bytes, mask.height, SCONCE_ERROR_BUFFER_TOO_SMALL);
        const std::byte* ids = found.bytes(mask.data).data();
        for (std::uint32_t y = 0; y < mask.height; ++y) {
            std::memcpy(const_cast<std::byte*>(target.row(y)), ids + y * row_bytes, row_bytes);
        }
    });
}

sconce_status sconce_result_box_mask(sconce_result result, uint32_t index, sconce_box_mask* mask) {
    return with_result(result, [&](const Result& found) {
        const BoxMaskBlock& block = entry(found.box_masks(), index);
        write_struct(mask, "mask",
                     {0, 0, block.bounds, reinterpret_cast<const uint8_t*>(found.bytes(block.data).data())});
    });
}

sconce_status sconce_result_anomaly_score(sconce_result result, double* score) {
    return guarded([&] {
        double& value = cleared(score, "score");
        value = handles::get<Result>(result)->anomaly_score();
    });
}

sconce_status sconce_result_heat_map(sconce_result result, sconce_tensor* tensor) {
    return with_result(result,
                       [&](const Result& found) { write_struct(tensor, "tensor", to_c(found, found.heat_map())); });
}

sconce_status sconce_result_probabilities(sconce_result result, sconce_tensor* tensor) {
    return with_result(
        result, [&](const Result& found) { write_struct(tensor, "tensor", to_c(found, found.probabilities())); });
}

sconce_status sconce_result_input(sconce_result result, sconce_tensor* tensor) {
    return with_result(result,
                       [&](const Result& found) { write_struct(tensor, "tensor", to_c(found, found.input())); });
}

sconce_status sconce_result_tensor(sconce_result result, uint32_t index, sconce_tensor* tensor) {
    return with_result(result, [&](const Result& found) {
        write_struct(tensor, "tensor", to_c(found, entry(found.tensors(), index)));
    });
}

sconce_status sconce_result_copy_tensor(sconce_result result, uint32_t index, void* data, uint64_t capacity) {
    return with_result(result, [&](const Result& found) {
        const std::span<const std::byte> bytes = found.bytes(entry(found.tensors(), index).data);
        check_capacity(capacity, bytes.size(), "bytes");
        if (!bytes.empty()) std::memcpy(not_null(data, "data"), bytes.data(), bytes.size());
    });
}

sconce_status sconce_result_operator(sconce_result result, uint32_t index, sconce_operator_time* time) {
    return with_result(result, [&](const Result& found) {
        const OperatorTime& spent = entry(found.operators(), index);
        write_struct(time, "time", {0, spent.calls, spent.total_ms, spent.name.c_str()});
    });
}
