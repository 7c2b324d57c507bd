// The two objects inside a recipe.
#pragma once

#include "base/json_field.hpp"
#include "recipe/recipe.hpp"

namespace sconce {

constexpr int max_input_side = 16384;

void read_tiling(const JsonField& section, InputRecipe& input, const TaskInfo& task);
InputRecipe read_input(const nlohmann::json& object, const TaskInfo& task);
OutputRecipe read_output(const nlohmann::json& object, const TaskInfo& task);

/// Each task reads its own "output", in task/NAME/settings.cpp.
#define SCONCE_TASK_READER(name, id, list, parts) OutputRecipe read_##name##_settings(const nlohmann::json& object);
SCONCE_TASKS(SCONCE_TASK_READER)
#undef SCONCE_TASK_READER

/// Reads the keys that several tasks have, from a section that lists only the task's own. It leaves "threshold".
OutputRecipe read_shared_settings(const JsonField& section);

std::optional<float> read_float(const JsonField& section, const char* key, double low, double high);

/// Refuses 0 and 1, which have no logit.
std::optional<float> read_probability(const JsonField& section, const char* key);

/// Sets it, and fails if it lies above the threshold.
void set_grow_threshold(const JsonField& section, std::optional<float> given, OutputRecipe& output);

}  // namespace sconce
