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
    if (output.regions && result.mask_view)
        result.regions = find_regions(*result.mask_view, static_cast<std::uint64_t>(output.min_area));
}

}  // namespace sconce
