#include "task/definition.hpp"

namespace sconce {

const TaskDefinition& definition_of(const TaskInfo& task) {
#define SCONCE_TASK_CASE(name, task_id, list, parts) \
    if (task.id == (task_id)) return name##_task;
    SCONCE_TASKS(SCONCE_TASK_CASE)
    return raw_task;
}

std::unique_ptr<Task> make_task(const TaskInfo& task, const Recipe& recipe, Stream& stream) {
    return definition_of(task).make(recipe, stream);
}

void trace_regions(TaskResult& result, const OutputRecipe& output) {
    if (!output.traces() || !result.mask_view) return;
    std::vector<Item> regions =
        find_regions(*result.mask_view, output.regions ? static_cast<std::uint64_t>(output.min_area) : UINT64_MAX);
    if (output.regions) result.regions = std::move(regions);
}

}  // namespace sconce
