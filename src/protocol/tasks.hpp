// What each task's results hold. Recipes, pipelines, rules, JSON and overlays follow from this table.
#pragma once

#include <sconce/sconce.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sconce {

/// The parts of a result besides its list of items. A recipe or a network may leave one out.
namespace gives {
constexpr std::uint32_t mask = 1;            ///< Class ids for the frame.
constexpr std::uint32_t probabilities = 2;   ///< Those behind the mask.
constexpr std::uint32_t anomaly = 4;         ///< A score for the frame and a heat map. Scores are not in 0..1.
constexpr std::uint32_t box_masks = 8;       ///< A mask for each box.
constexpr std::uint32_t rotated_boxes = 16;  ///< Item::rotated.
constexpr std::uint32_t keypoints = 32;      ///< Item::keypoints.
constexpr std::uint32_t tensors = 64;
}  // namespace gives

/// One line for each task: its name, which is that of its folder in src/engine/task, and then the rest of its TaskInfo.
#define SCONCE_TASKS(TASK)                                                                      \
    TASK(classify, SCONCE_TASK_CLASSIFY, SCONCE_LIST_CLASSES, 0)                                \
    TASK(segment, SCONCE_TASK_SEGMENT, SCONCE_LIST_REGIONS, gives::mask | gives::probabilities) \
    TASK(detect, SCONCE_TASK_DETECT, SCONCE_LIST_BOXES, gives::box_masks)                       \
    TASK(obb, SCONCE_TASK_OBB, SCONCE_LIST_BOXES, gives::rotated_boxes)                         \
    TASK(pose, SCONCE_TASK_POSE, SCONCE_LIST_BOXES, gives::keypoints)                           \
    TASK(anomaly, SCONCE_TASK_ANOMALY, SCONCE_LIST_REGIONS, gives::mask | gives::anomaly)       \
    TASK(raw, SCONCE_TASK_RAW, 0, gives::tensors)

struct TaskInfo {
    std::int32_t id;
    std::string_view name;  ///< In a recipe.
    std::int32_t list;      ///< The SCONCE_LIST_ value of its items. Zero: it has none.
    std::uint32_t parts;

    constexpr bool has(std::uint32_t part) const { return (parts & part) != 0; }
};

#define SCONCE_TASK_INFO(name, id, list, parts) TaskInfo{id, #name, list, parts},
inline constexpr std::array task_table{SCONCE_TASKS(SCONCE_TASK_INFO)};
#undef SCONCE_TASK_INFO

/// An id that is not in the table, such as SCONCE_TASK_PIPELINE, gets an entry with no name, list or parts.
constexpr TaskInfo task_info(std::int32_t id) {
    for (const TaskInfo& task : task_table) {
        if (task.id == id) return task;
    }
    return {id, "", 0, 0};
}

/// The names of the tasks that `suits` accepts, for a message: the task "segment" or "anomaly".
std::string task_names(const auto& suits) {
    std::string names;
    for (const TaskInfo& task : task_table) {
        if (suits(task)) names.append(names.empty() ? "the task \"" : ", \"").append(task.name).append("\"");
    }
    if (const std::size_t last = names.rfind(','); last != std::string::npos) names.replace(last, 1, " or");
    return names;
}

inline std::string tasks_that_give(std::uint32_t part) {
    return task_names([part](const TaskInfo& task) { return task.has(part); });
}

inline std::string tasks_that_list(std::int32_t list) {
    return task_names([list](const TaskInfo& task) { return task.list == list; });
}

/// The name of a list of items, in JSON and in messages.
constexpr const char* list_name(std::int32_t list) {
    return list == SCONCE_LIST_CLASSES ? "classes" : (list == SCONCE_LIST_BOXES ? "boxes" : "regions");
}

}  // namespace sconce
