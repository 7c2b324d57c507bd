// All that the engine knows about one task, besides its settings and its line in protocol/tasks.hpp.
#pragma once

#include "task/prober.hpp"
#include "task/task.hpp"

namespace sconce {

/// What a task's items can be, for the checks of rules and pipelines.
struct ItemFacts {
    std::vector<std::string> labels;  ///< Empty if they are numbers.
    std::int64_t classes = max_classes;
    double least_score = 0;              ///< The threshold of its boxes, heat or mask.
    std::uint32_t channels = 0;          ///< Of its probabilities.
    std::vector<std::string> keypoints;  ///< A name for each, which may be empty.
};

/// How well a network without a recipe suits a task.
struct Guess {
    enum Evidence { none, only_choice_left, shape, several_outputs, name };

    Evidence evidence = none;
    std::string layout;
};

/// Each function but `make` may be null.
struct TaskDefinition {
    /// `recipe` and `stream` must outlive what it returns.
    std::unique_ptr<Task> (*make)(const Recipe& recipe, Stream& stream);

    /// At open: fills in what the recipe leaves open. Fails with the line to add where the meaning is not certain.
    void (*settle)(Recipe& recipe, const Prober& prober) = nullptr;

    /// The same for a network that could not be run. `proven` is what the graph shows of its main output.
    void (*settle_untried)(Recipe& recipe, ScoreKind proven) = nullptr;

    /// `facts` come with the recipe's labels. `outputs` have no data, and are empty if the network could not be run.
    void (*describe)(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts) = nullptr;

    /// The prober has at least one output.
    Guess (*guess)(const Prober& prober) = nullptr;
};

#define SCONCE_TASK_DEFINITION(name, id, list, parts) extern const TaskDefinition name##_task;
SCONCE_TASKS(SCONCE_TASK_DEFINITION)
#undef SCONCE_TASK_DEFINITION

const TaskDefinition& definition_of(const TaskInfo& task);

}  // namespace sconce
