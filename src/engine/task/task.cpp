#include "task/task.hpp"

#include <map>

namespace sconce {

std::unique_ptr<Task> make_task(TaskKind kind, const Recipe& recipe, Stream& stream) {
    const std::map<TaskKind, decltype(&make_raw)> makers{
        {TaskKind::classify, make_classify}, {TaskKind::segment, make_segment}, {TaskKind::detect, make_detect},
        {TaskKind::anomaly, make_anomaly},   {TaskKind::raw, make_raw},
    };
    return makers.at(kind)(recipe, stream);
}

}  // namespace sconce
