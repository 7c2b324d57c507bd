#include "runtime/meaning.hpp"

#include "task/outputs.hpp"
#include "task/task.hpp"

namespace sconce {

void settle_outputs(Program& program, Stream& stream, const Tensors& outputs, const Values& values) {
    program.has_maps |= make_task(program.recipe.task, program.recipe, stream)->reduce(outputs, 1).size() > 1 &&
                        program.recipe.task != TaskKind::raw;
    for (const std::string& warning : review_outputs(outputs, values, program.recipe)) program.warn(warning);
}

}  // namespace sconce
