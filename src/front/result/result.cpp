#include "result/result.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace sconce {
namespace {

template <class T>
const T& computed(const std::optional<T>& value, const char* what, const char* needs) {
    if (!value) fail(SCONCE_ERROR_NOT_COMPUTED, "this result has no ", what, ": that takes ", needs);
    return *value;
}

/// For what only the tasks with that `part` give.
template <class T>
const T& computed(const std::optional<T>& value, const char* what, std::uint32_t part, const char* also) {
    return value ? *value : computed(value, what, cat(tasks_that_give(part), also).c_str());
}

void require(bool holds, const char* part) {
    if (!holds) fail(SCONCE_ERROR_INTERNAL, "the engine gives a result whose ", part, " has the wrong size or place");
}

/// NaN is not, nor is a contour that leaves its bounds.
bool is_measurable(const Item& item) {
    const auto is_inside = [&](const Corner& corner) {
        return corner.x >= 0 && corner.x <= item.width && corner.y >= 0 && corner.y <= item.height;
    };
    const auto is_finite = [](const Keypoint& point) { return std::isfinite(point.x + point.y + point.score); };
    const auto [x, y, width, height, angle] = item.rotated.value_or(RotatedRect());
    return std::isfinite(x + y + width + height + angle) && width >= 0 && height >= 0 &&
           std::ranges::all_of(item.keypoints, is_finite) && std::abs(item.x) <= INT32_MAX &&
           std::abs(item.width) <= INT32_MAX && std::abs(item.height) <= INT32_MAX - 1 &&
           std::all_of(item.contour.begin(), item.contour.end(), is_inside);
}

/// Null for those that it lacks.
auto lists_of(auto& block) {
    const auto if_there = [](auto& items) { return items ? &*items : nullptr; };
    return std::array{if_there(block.classes), if_there(block.regions), if_there(block.boxes),
                      block.web ? &block.web->long_items : nullptr};
}

}  // namespace

Result::Result(ResultBlock answer, const Operation& operation, std::shared_ptr<const Identity> maker, double total)
    : block(std::move(answer)), model(std::move(maker)), total_ms(total) {
    const auto keep = [&](const Span& span, std::uint64_t bytes, std::uint64_t alignment, const char* part) {
        require(span.length == bytes && span.offset % alignment == 0, part);
        const Slice slice = operation.slice_of(span);
        const auto is_same = [&](const Slice& held) { return held.buffer == slice.buffer; };
        if (slice.buffer && std::none_of(held_.begin(), held_.end(), is_same)) held_.push_back(slice);
    };
    const auto has_item = [&](std::int32_t list, std::int32_t index) {
        const auto& items = list == SCONCE_LIST_BOXES ? block.boxes : block.regions;
        return (list == SCONCE_LIST_BOXES || list == SCONCE_LIST_REGIONS) && items && index >= 0 &&
               index < std::ssize(*items);
    };
    const auto keep_tensor = [&](const TensorBlock& tensor) {
        require(tensor.shape.size() <= SCONCE_MAX_RANK, "tensor");
        keep(tensor.data, dense_bytes(tensor.type, tensor.shape), element_bytes(tensor.type), "tensor");
    };
    const auto keep_mask = [&](const std::optional<MaskBlock>& mask) {
        if (!mask) return;
        const std::uint64_t pixels = std::uint64_t{block.width} * block.height;
        require(mask->width == block.width && mask->height == block.height && pixels > 0 &&
                    (mask->bytes_per_pixel == 1 || mask->bytes_per_pixel == 2),
                "mask");
        keep(mask->data, pixels * mask->bytes_per_pixel, mask->bytes_per_pixel, "mask");
    };
    keep_mask(block.mask);
    for (const StageBlock& stage : block.stages) keep_mask(stage.mask);
    for (std::vector<Item>* items : lists_of(block)) {
        if (items == nullptr) continue;
        for (Item& item : *items) {
            require(item.parent == -1 ? item.parent_list == 0 : has_item(item.parent_list, item.parent), "parent");
            require(item.stage < std::max<std::size_t>(block.stages.size(), 1), "stage");
            require(item.y >= 0 && item.y < 0x1p53 && is_measurable(item), "item");
            item.row = static_cast<std::uint64_t>(item.y);
        }
    }
    if (block.heat_map) {
        require(block.heat_map->type == Type::float32 && block.heat_map->shape == Shape{block.height, block.width},
                "heat map");
        keep_tensor(*block.heat_map);
    }
    if (const std::optional<TensorBlock>& planes = block.probabilities) {
        const Shape& shape = planes->shape;
        require(
            planes->type == Type::float32 && shape.size() == 3 && shape[1] == block.height && shape[2] == block.width,
            "probability map");
        keep_tensor(*planes);
    }
    if (block.input) {
        require(block.input->type == Type::float32, "input");
        keep_tensor(*block.input);
    }
    if (block.tensors) std::for_each(block.tensors->begin(), block.tensors->end(), keep_tensor);
    if (!block.box_masks) return;
    require(block.boxes && block.boxes->size() == block.box_masks->size(), "list of masks");
    for (const auto& [bounds, data] : *block.box_masks) {
        require(std::uint64_t{bounds.x} + bounds.width <= block.width &&
                    std::uint64_t{bounds.y} + bounds.height <= block.height,
                "box's mask");
        keep(data, std::uint64_t{bounds.width} * bounds.height, 1, "box's mask");
    }
}

std::span<const std::byte> Result::bytes(const Span& span) const {
    for (const Slice& held : held_) {
        if (held.span.buffer == span.buffer && span.length > 0) return Slice{held.buffer, span}.bytes();
    }
    return {};
}

std::uint64_t Result::item_bytes() const {
    std::uint64_t bytes = sizeof(Result);
    for (const auto* items : lists_of(block)) {
        if (items == nullptr) continue;
        for (const Item& item : *items)
            bytes += sizeof item + item.contour.size() * sizeof(Corner) + item.keypoints.size() * sizeof(Keypoint);
    }
    return bytes;
}

std::uint64_t Result::buffer_bytes() const {
    std::uint64_t bytes = 0;
    for (const Slice& held : held_) bytes += held.buffer->size();
    return bytes;
}

void Result::move_down(std::uint64_t rows) {
    for (std::vector<Item>* items : lists_of(block)) {
        if (items == nullptr) continue;
        for (Item& item : *items) {
            item.y += static_cast<double>(rows);
            item.row += rows;
        }
    }
}

std::shared_ptr<Result> Result::without_buffers() const {
    auto copy = std::make_shared<Result>(*this);
    copy->held_.clear();
    return copy;
}

const std::vector<Item>& Result::items(std::int32_t list) const {
    if (list != SCONCE_LIST_CLASSES && list != SCONCE_LIST_REGIONS && list != SCONCE_LIST_BOXES)
        fail(SCONCE_ERROR_ARGUMENT, list, " is not a SCONCE_LIST_ value that this call reads");
    const auto& found =
        list == SCONCE_LIST_CLASSES ? block.classes : (list == SCONCE_LIST_BOXES ? block.boxes : block.regions);
    if (found) return *found;
    fail(SCONCE_ERROR_NOT_COMPUTED, "this result has no ", list_name(list), ": that takes a frame and ",
         tasks_that_list(list), list == SCONCE_LIST_REGIONS ? ", with regions on" : "");
}

const std::vector<TensorBlock>& Result::tensors() const {
    return computed(block.tensors, "tensors", gives::tensors, ", or sconce_run_tensors");
}

const std::vector<OperatorTime>& Result::operators() const {
    return computed(block.operators, "operator times", "SCONCE_SUBMIT_PROFILE");
}

const MaskBlock& Result::mask() const { return computed(block.mask, "mask", gives::mask, ", with the mask on"); }

const MaskBlock& Result::stage_mask(std::uint32_t stage) const {
    if (block.stages.empty() && stage == 0) return mask();
    if (stage >= block.stages.size())
        fail(SCONCE_ERROR_ARGUMENT, "stage ", stage, " is beyond a list of ",
             std::max<std::size_t>(block.stages.size(), 1));
    return computed(block.stages[stage].mask, "mask for that stage", gives::mask, ", with the mask on");
}

const std::vector<Reason>& Result::reasons() const {
    return computed(judgement, "verdict", "a frame, and \"rules\" in the recipe or sconce_set_rules").reasons;
}

const std::vector<BoxMaskBlock>& Result::box_masks() const {
    return computed(block.box_masks, "masks for boxes", gives::box_masks, ", and a network that gives masks");
}

double Result::anomaly_score() const { return computed(block.anomaly_score, "anomaly score", gives::anomaly, ""); }

const TensorBlock& Result::heat_map() const {
    return computed(block.heat_map, "heat map", gives::anomaly, ", and a network that gives a map");
}

const TensorBlock& Result::probabilities() const {
    return computed(block.probabilities, "probabilities", gives::probabilities,
                    ", with the option probabilities=on or output.probabilities in the recipe");
}

const TensorBlock& Result::input() const { return computed(block.input, "input tensor", "SCONCE_SUBMIT_KEEP_INPUT"); }

}  // namespace sconce
