#include "stages.hpp"

#include <set>

#include "words.hpp"

namespace sconce::cli::review {
namespace {

bool finds_things(const Stage& stage) { return stage.makes_masks() || stage.task == "detect"; }

/// The stages that only find the parts for another to look at. A segmenter may be followed by a stage that grades
/// its mask.
std::set<std::string> part_finders(const Run& run) {
    std::set<std::string> names;
    for (const Stage& stage : run.stages) {
        const Stage* source = &stage;
        for (std::size_t depth = 0; depth < run.stages.size() && !source->from.empty(); ++depth) {
            source = &run.stage_named(source->from);
            if (finds_things(stage) || source->task == "detect") names.insert(source->name);
        }
    }
    return names;
}

}  // namespace

void choose_stage(Run& run, const std::string& name, Truth::Kind kind) {
    const std::set<std::string> finders = part_finders(run);
    std::vector<const Stage*> fitting;
    std::vector<std::string> names;
    for (const Stage& stage : run.stages) {
        if (!finds_things(stage)) continue;
        names.push_back(stage.name);
        const bool suits = kind == Truth::Kind::folders || stage.makes_masks() == (kind == Truth::Kind::masks);
        if (name.empty() ? suits && !finders.contains(stage.name) : stage.name == name) fitting.push_back(&stage);
    }
    if (fitting.size() == 1) run.judged = *fitting[0];
    if (fitting.size() == 1 || name.empty()) return;
    throw std::runtime_error("--stage is \"" + name + "\", but " +
                             (names.empty() ? "these results have no stage that finds boxes or regions"
                                            : "the stages that find boxes or regions are " + listed(names)));
}

}  // namespace sconce::cli::review
