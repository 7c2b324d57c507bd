#include "pipeline/nesting.hpp"

#include <algorithm>
#include <cmath>

namespace sconce {
namespace {

/// A list is there if any stage could fill it, so that finding nothing is not taken for computing nothing.
void open_lists(const LoadedModel& model, ResultBlock& whole) {
    const TaskInfo& task = model.recipe.task;
    if (task.list == SCONCE_LIST_CLASSES || task.has(gives::anomaly)) whole.classes.emplace();
    if (task.list == SCONCE_LIST_BOXES) whole.boxes.emplace();
    if (task.has(gives::box_masks) && model.has_maps) whole.box_masks.emplace();
    if (task.has(gives::tensors)) whole.tensors.emplace();
    if (has_regions(model)) whole.regions.emplace();
}

/// Where each stage's items start in the whole list.
std::vector<std::size_t> starts(std::span<std::vector<Crop>> stages,
                                std::optional<std::vector<Item>> ResultBlock::*list) {
    std::vector<std::size_t> first;
    std::size_t count = 0;
    for (const std::vector<Crop>& crops : stages) {
        first.push_back(count);
        for (const Crop& crop : crops) count += crop.found.*list ? (crop.found.*list)->size() : 0;
    }
    return first;
}

}  // namespace

void nest(const Pipeline& pipeline, std::span<std::vector<Crop>> stages, ResultBlock& whole) {
    for (const LoadedModel& model : pipeline.models) open_lists(model, whole);
    const std::vector<std::size_t> first_box = starts(stages, &ResultBlock::boxes);
    const std::vector<std::size_t> first_region = starts(stages, &ResultBlock::regions);
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        for (Crop& crop : stages[stage]) {
            ResultBlock& found = crop.found;
            const auto [source, list, index] = crop.parent;
            const auto parent =
                list == 0
                    ? -1
                    : static_cast<std::int32_t>((list == SCONCE_LIST_BOXES ? first_box : first_region)[source] + index);
            CropBlock& block = whole.stages[stage].crops.emplace_back(CropBlock{parent, list, crop.area});
            if (crop.upright)
                block = {parent, list, crop.upright->bounds_in_frame(crop.area),
                         crop.upright->rect_in_frame(crop.area)};
            for (const Omission& omission : found.omissions) {
                Omission& added = whole.omissions.emplace_back(omission);
                added.stage = static_cast<std::uint32_t>(stage);
                added.text = cat("stage \"", pipeline.recipe->stages[stage].name, "\": ", omission.text);
            }
            if (found.anomaly_score) {
                found.classes = {
                    {.id = 1, .label = item_facts(pipeline.models[stage]).labels[0], .score = *found.anomaly_score}};
                whole.anomaly_score = std::max(whole.anomaly_score.value_or(-INFINITY), *found.anomaly_score);
            }
            if (found.box_masks && whole.box_masks) {
                whole.box_masks->resize(whole.boxes->size());
                whole.box_masks->insert(whole.box_masks->end(), found.box_masks->begin(), found.box_masks->end());
            }
            for (const auto items : {&ResultBlock::classes, &ResultBlock::boxes, &ResultBlock::regions}) {
                if (!(found.*items)) continue;
                std::vector<Item>& all = whole.*items ? *(whole.*items) : (whole.*items).emplace();
                for (Item& item : *(found.*items)) {
                    item.stage = static_cast<std::uint32_t>(stage);
                    item.parent = parent;
                    item.parent_list = list;
                    all.push_back(std::move(item));
                }
            }
            if (!found.tensors) continue;
            for (const TensorBlock& tensor : *found.tensors) {
                whole.tensors->emplace_back(tensor).name =
                    cat(pipeline.recipe->stages[stage].name, '/', parent < 0 ? "" : cat(parent, '/'), tensor.name);
            }
        }
    }
    if (whole.box_masks) whole.box_masks->resize(whole.boxes->size());
}

}  // namespace sconce
