#include <algorithm>
#include <bit>

#include "recipe/parts.hpp"

namespace sconce {

void read_tiling(const JsonField& section, InputRecipe& input, const TaskInfo& task) {
    const auto has_places = [](const TaskInfo& one) { return one.list == SCONCE_LIST_BOXES || one.has(gives::mask); };
    if (!has_places(task)) {
        fail(SCONCE_ERROR_RECIPE, R"("fit": "tile" is for )", task_names(has_places), ", not ", task.name);
    }
    if (section.find("scale") != nullptr) {
        fail(SCONCE_ERROR_RECIPE,
             "input.scale would give each tile levels of its own, and seams between them. Use input.window");
    }
    input.overlap_given = section.find("overlap") != nullptr;
    input.stride_given = section.find("stride") != nullptr;
    const int side = std::min(input.width, input.height);
    // Opening replaces these defaults by what it measures, if the network gives a map.
    const int usual_overlap = std::min(std::clamp(side / 4, 8, 128), side - 1);
    input.overlap =
        section.integer("overlap", task.list == SCONCE_LIST_BOXES ? 8 : 0, side - 1).value_or(usual_overlap);
    const int room = side - input.overlap;
    input.stride = section.integer("stride", 1, max_input_side)
                       .value_or(std::min(static_cast<int>(std::bit_floor(static_cast<unsigned>(room))), 32));
    if (input.stride > room) section.refuse("stride", cat("at most ", room, ", the tile's side less the overlap"));
    // A detector would find a reflected object as well, and has been trained on grey borders.
    input.mirror = task.has(gives::mask) && section.find("pad") == nullptr;
}

}  // namespace sconce
