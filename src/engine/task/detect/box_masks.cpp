#include "task/detect/box_masks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "task/map_kernels.hpp"
#include "task/mapping.hpp"

namespace sconce {
namespace {

/// The first pixel and the number of them. A mask from prototypes is cut off at its box. One that the network has
/// pasted reaches a cell of its own, of 14 or more to the box, and two pixels of the input beyond it.
std::pair<int, int> reach(double start, double size, const AxisMap& axis, bool pasted) {
    const double margin = pasted ? size / 14 + 3 / std::min(axis.scale, 1.0F) : 0;
    const auto edge = [&](double at) {
        return static_cast<int>(std::clamp<double>(std::ceil(static_cast<float>(at)), axis.begin, axis.end));
    };
    return {edge(start - margin), edge(start + size + margin) - edge(start - margin)};
}

/// Where padding ends inside a cell, Ultralytics first scales the logits up until it ends between two, and only
/// then cuts it off and scales to the frame. That smooths the masks enough to show.
std::int64_t refinement(const Placement& placement, std::int64_t width, std::int64_t height) {
    const std::int64_t stride = placement.x.input / width;
    if (stride * width != placement.x.input || stride * height != placement.y.input) return 1;
    std::int64_t step = stride;
    for (const int edge : {placement.x.begin(), placement.x.end(), placement.y.begin(), placement.y.end()})
        step = std::gcd(step, edge);
    return stride / step;
}

MaskAxis mask_axis(const AxisPlacement& axis, std::uint32_t roi_start, std::int64_t cells, std::int64_t factor) {
    const std::int64_t fine = cells * factor;
    return {map_axis(axis, roi_start, fine), map_axis({fine, fine, 0, fine}, 0, cells)};
}

struct CutoutPlan {
    std::vector<Cutout> cutouts;
    std::vector<int> owners;
    int widest = 0;
    std::uint64_t bytes = 0;

    void add(int row, std::pair<int, int> across, std::pair<int, int> down) {
        const int width = down.second > 0 ? across.second : 0;
        const int height = width > 0 ? down.second : 0;
        const Cutout cutout{
            row, across.first, down.first, width, height, static_cast<int>(owners.size()), static_cast<int>(bytes)};
        bytes += static_cast<std::uint64_t>(std::int64_t{width} * height);
        if (bytes > INT32_MAX) {
            fail(SCONCE_ERROR_OUT_OF_MEMORY,
                 "the boxes' masks take more than 2 GB. Raise output.threshold, or lower output.max_boxes");
        }
        owners.insert(owners.end(), static_cast<std::size_t>(height), static_cast<int>(cutouts.size()));
        cutouts.push_back(cutout);
        widest = std::max(widest, width);
    }
};

template <class T>
const T* upload(Stream& stream, Scratch& scratch, const std::vector<T>& values) {
    T* copy = scratch.reserve<T>(stream, std::bit_ceil(values.size()) * sizeof(T));
    stream.upload(copy, std::as_bytes(std::span(values)));
    return copy;
}

void collect(const std::vector<Item>& boxes, const std::vector<Cutout>& cutouts, const HostBuffer& host,
             bool keep_empty, ResultBlock& result) {
    std::vector<Item>& kept = result.boxes.emplace();
    std::vector<BoxMaskBlock>& masks = result.box_masks.emplace();
    const auto word = [](int value) { return static_cast<std::uint32_t>(value); };
    for (std::size_t i = 0; i < boxes.size(); ++i) {
        const Cutout& cutout = cutouts[i];
        const auto pixels = host.bytes.subspan(word(cutout.first_byte), word(cutout.width * cutout.height));
        const auto area = static_cast<std::uint64_t>(std::count(pixels.begin(), pixels.end(), std::byte{1}));
        if (area == 0 && !keep_empty) {
            // The boxes are in order, so the first one has the best score.
            if (kept.size() == i) {
                result.omissions.push_back(
                    {.best_score = boxes[i].score,
                     .text =
                         "a box was left out because its mask is empty. With output.masks set to false it is kept"});
            }
            continue;
        }
        kept.emplace_back(boxes[i]).area = area;
        masks.push_back({{word(cutout.x), word(cutout.y), word(cutout.width), word(cutout.height)},
                         host.part(word(cutout.first_byte), pixels.size())});
    }
}

}  // namespace

Task::Finish BoxMasks::fetch(std::vector<Item> boxes, const Detection* selected, const Tensor& maps,
                             const Tensor* coefficients, float threshold, const Placement& placement,
                             const HostMemory& memory) {
    const bool pasted = coefficients == nullptr;
    const auto width = static_cast<int>(maps.shape[3]);
    const auto height = static_cast<int>(maps.shape[2]);
    if (pasted && !boxes.empty() && (width != placement.x.input || height != placement.y.input)) {
        fail(SCONCE_ERROR_RECIPE, "the network's masks are ", width, " x ", height,
             ", not the size of its input. To have the boxes alone, set output.masks to false");
    }
    const std::int64_t factor = refinement(placement, width, height);
    const MaskAxis columns = mask_axis(placement.x, placement.roi.x, width, factor);
    const MaskAxis rows = mask_axis(placement.y, placement.roi.y, height, factor);
    CutoutPlan plan;
    for (const Item& box : boxes) {
        plan.add(selected[plan.cutouts.size()].row, reach(box.x, box.width, columns.to_fine, pasted),
                 reach(box.y, box.height, rows.to_fine, pasted));
    }
    if (plan.bytes == 0) {
        return [boxes, plan, pasted](ResultBlock& result) { collect(boxes, plan.cutouts, {}, pasted, result); };
    }

    // The fault flag follows the masks, so that one download brings both.
    const std::uint64_t fault_at = (plan.bytes + 3) / 4 * 4;
    const HostBuffer host = memory(fault_at + sizeof(std::uint32_t), Purpose::output);
    auto* masks = static_cast<std::uint8_t*>(masks_.open(stream_, host.bytes));
    stream_.clear(masks + plan.bytes, host.bytes.size() - plan.bytes);
    const Cutout* cutouts = upload(stream_, cutouts_, plan.cutouts);
    const int* owners = upload(stream_, owners_, plan.owners);
    const auto cut = [&]<class T>(const Maps<T>& source) {
        launch_grid(stream_, plan.widest, static_cast<int>(plan.owners.size()),
                    CutMasks<T>{source, pasted, factor > 1, columns, rows, cutouts, owners,
                                pasted ? threshold : before(Activation::sigmoid, threshold), masks,
                                reinterpret_cast<std::uint32_t*>(masks + fault_at)});
    };
    // A frame that is smaller than the maps reads only some of their cells.
    if (columns.to_fine.scale > static_cast<float>(factor) || rows.to_fine.scale > static_cast<float>(factor)) {
        launch_grid(stream_, width, height,
                    CheckCells{.cells = cells_of(maps),
                               .channels = static_cast<int>(maps.shape[1]),
                               .unusable = reinterpret_cast<std::uint32_t*>(masks + fault_at)});
    }
    if (pasted) {
        with_maps(maps, cut);
    } else {
        const auto count = static_cast<int>(boxes.size());
        auto* logits = logits_.reserve<float>(stream_, dense_bytes(Type::float32, {count, height, width}));
        with_maps(maps, [&]<class T>(const Maps<T>& prototypes) {
            launch_grid(
                stream_, width, count * height,
                MixPrototypes<T>{prototypes, values_of(*coefficients), columns, rows, cutouts, width, height, logits});
        });
        cut(Maps<float>{logits, std::int64_t{width} * height, width, 1, count});
    }
    masks_.send(stream_);
    return [boxes = std::move(boxes), places = std::move(plan.cutouts), host, fault_at, pasted](ResultBlock& result) {
        if (host.bytes[fault_at] != std::byte{0})
            fail(SCONCE_ERROR_INFERENCE, "the network's masks hold NaN or infinity");
        collect(boxes, places, host, pasted, result);
    };
}

}  // namespace sconce
