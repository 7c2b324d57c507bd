// Operators that are not LibTorch's: supplying and missing them.
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/custom_class.h>

#include <mutex>
#include <set>

#include "base/error.hpp"
#include "libtorch/libtorch.hpp"
#include "memory/launch.hpp"
#include "torchscript/graph.hpp"
#include "torchscript/vision_kernels.hpp"

namespace sconce {
namespace {

using torch::jit::Stack;

int to_int(std::int64_t size) {
    TORCH_CHECK(size >= 0 && size <= 1 << 30, "the size ", size, " is negative or too large");
    return static_cast<int>(size);
}

void nms(Stack& stack) {
    at::Tensor given;
    at::Tensor scores;
    double limit = 0;
    torch::jit::pop(stack, given, scores, limit);
    TORCH_CHECK(given.dim() == 2 && given.size(1) == 4 && scores.dim() == 1 && scores.size(0) == given.size(0),
                "nms takes boxes [N, 4] and scores [N], not ", given.sizes(), " and ", scores.sizes());
    const at::Tensor order = std::get<1>(scores.sort(/*stable=*/std::optional(true), 0, /*descending=*/true));
    const at::Tensor boxes = given.index_select(0, order).to(c10::kFloat).contiguous();

    // The device compares a band of boxes with all later ones, and the host walks through the bits.
    constexpr int band_words = 1 << 20;
    const int count = to_int(boxes.size(0));
    const int words = count / OverlapBits::word_bits + 1;
    const int band = std::max(band_words / words, 1);
    std::vector<std::uint64_t> dropped(static_cast<std::size_t>(words));
    std::vector<std::int64_t> kept;
    for (int first = 0; first < count; first += band) {
        const int rows = std::min(band, count - first);
        const at::Tensor bits = at::empty({rows, words}, order.options());
        launch_grid(stream_for(boxes), words, rows,
                    OverlapBits{static_cast<const Corners*>(boxes.const_data_ptr()), count, first, words, limit,
                                static_cast<std::uint64_t*>(bits.data_ptr())});
        const at::Tensor on_host = bits.cpu();
        const auto* row = static_cast<const std::uint64_t*>(on_host.const_data_ptr());
        for (int box = first; box < first + rows; ++box, row += words) {
            const auto word = static_cast<std::size_t>(box / OverlapBits::word_bits);
            if ((dropped[word] >> box % OverlapBits::word_bits & 1) != 0) continue;
            kept.push_back(box);
            for (std::size_t later = word; later < dropped.size(); ++later) dropped[later] |= row[later];
        }
    }
    stack.emplace_back(order.index_select(0, at::tensor(kept, order.options())));
}

void roi_align(Stack& stack) {
    at::Tensor given;
    at::Tensor rois;
    double scale = 0;
    std::int64_t down = 0;
    std::int64_t across = 0;
    std::int64_t sampling = 0;
    bool aligned = false;
    torch::jit::pop(stack, given, rois, scale, down, across, sampling, aligned);
    TORCH_CHECK(given.dim() == 4 && given.size(2) > 0 && given.size(3) > 0 && rois.dim() == 2 && rois.size(1) == 5,
                "roi_align takes maps [N, C, H, W] and regions [K, 5], not ", given.sizes(), " and ", rois.sizes());
    const at::Tensor input = given.scalar_type() == c10::kHalf ? given : given.to(c10::kFloat);
    const at::Tensor regions = rois.to(input.device(), c10::kFloat).contiguous();
    const at::Tensor output = at::empty({regions.size(0), input.size(1), down, across}, input.options());
    const auto launch = [&]<class T>(T* target) {
        const std::int64_t groups = (input.size(1) + RoiAlign<T>::group - 1) / RoiAlign<T>::group;
        launch_grid(stream_for(input), to_int(groups * to_int(std::int64_t{to_int(down)} * to_int(across))),
                    to_int(regions.size(0)),
                    RoiAlign<T>{static_cast<const T*>(input.const_data_ptr()), input.stride(0), input.stride(1),
                                input.stride(2), input.stride(3), to_int(input.size(0)), to_int(input.size(1)),
                                to_int(input.size(2)), to_int(input.size(3)), regions.const_data_ptr<float>(),
                                static_cast<float>(scale), to_int(down), to_int(across),
                                to_int(std::max<std::int64_t>(sampling, 0)), aligned, target});
    };
    if (input.scalar_type() == c10::kHalf) {
        launch(static_cast<Half*>(output.data_ptr()));
    } else {
        launch(output.data_ptr<float>());
    }
    stack.emplace_back(output.to(given.scalar_type()));
}

bool is_known(const std::string& name) {
    return !torch::jit::getAllOperatorsFor(c10::Symbol::fromQualString(name)).empty();
}

/// Only TorchScript learns of it. In the dispatcher it would end the process when torchvision was loaded later.
void supply(const std::string& name, const char* signature, void (*run)(Stack&)) {
    if (!is_known(name))
        torch::jit::registerOperator(torch::jit::Operator(name + signature, run, c10::AliasAnalysisKind::FROM_SCHEMA));
}

/// Each "first.second" that follows `prefix` in the code.
std::set<std::pair<std::string, std::string>> names_after(std::string_view prefix, std::string_view code) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    std::set<std::pair<std::string, std::string>> names;
    for (std::size_t at = 1; (at = code.find(prefix, at)) != std::string_view::npos; at += prefix.size()) {
        std::string_view path = code.substr(at + prefix.size());
        path = path.substr(0, path.find_first_not_of(letters));
        const std::size_t dot = path.find('.');
        if (letters.find(code[at - 1]) == std::string_view::npos && dot != std::string_view::npos && dot > 0 &&
            dot == path.rfind('.')) {
            names.emplace(path.substr(0, dot), path.substr(dot + 1));
        }
    }
    return names;
}

}  // namespace

void supply_vision_operators() {
    static std::once_flag supplied;
    std::call_once(supplied, [] {
        supply("torchvision::nms", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor", nms);
        supply("torchvision::roi_align",
               "(Tensor input, Tensor rois, float spatial_scale, int pooled_height, int pooled_width, int "
               "sampling_ratio, bool aligned) -> Tensor",
               roi_align);
    });
}

std::vector<std::string> missing_operators_in(std::string_view code) {
    std::vector<std::string> missing;
    for (const auto& [space, name] : names_after("ops.", code)) {
        // Many of prim's are the interpreter's own instructions.
        if (space != "prim" && !is_known(cat(space, "::", name))) missing.push_back(cat(space, "::", name));
    }
    constexpr std::string_view classes = "__torch__.torch.classes.";
    for (const auto& [space, name] : names_after(classes, code)) {
        if (!torch::getCustomClass(cat(classes, space, '.', name))) missing.push_back(cat(space, "::", name));
    }
    return missing;
}

}  // namespace sconce
