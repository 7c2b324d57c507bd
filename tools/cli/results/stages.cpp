#include "results/stages.hpp"

#include <set>

#include "console/wording.hpp"

namespace sconce::cli {
namespace {

bool finds_things(const JudgedModel& stage) { return stage.makes_masks() || stage.makes_boxes(); }

/// The stages that only find the parts for another to look at. A segmenter may be followed by a stage that grades
/// its mask.
std::set<std::string> part_finders(const RunResults& run) {
    std::set<std::string> names;
    for (const JudgedModel& stage : run.stages) {
        const JudgedModel* source = &stage;
        for (std::size_t depth = 0; depth < run.stages.size() && !source->from.empty(); ++depth) {
            source = &run.stage_named(source->from);
            if (finds_things(stage) || source->makes_boxes()) names.insert(source->name);
        }
    }
    return names;
}

}  // namespace

void choose_stage(RunResults& run, const std::string& name, Geometry geometry) {
    const std::set<std::string> finders = part_finders(run);
    std::vector<const JudgedModel*> fitting;
    std::vector<std::string> names;
    for (const JudgedModel& stage : run.stages) {
        if (!finds_things(stage)) continue;
        names.push_back(stage.name);
        const bool suits = geometry == Geometry::any || stage.makes_masks() == (geometry == Geometry::masks);
        if (name.empty() ? suits && !finders.contains(stage.name) : stage.name == name) fitting.push_back(&stage);
    }
    // Labels that outline their objects serve a segmenter too.
    if (fitting.empty() && name.empty() && geometry == Geometry::boxes) return choose_stage(run, name, Geometry::masks);
    if (fitting.size() == 1) run.judged = *fitting[0];
    if (fitting.size() == 1 || name.empty()) return;
    throw std::runtime_error("--stage is \"" + name + "\", but " +
                             (names.empty() ? "these results have no stage that finds boxes or regions"
                                            : "the stages that find boxes or regions are " + listed(names)));
}

}  // namespace sconce::cli
