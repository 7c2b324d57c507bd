#include "runtime/batch_check.hpp"

#include <algorithm>

#include "runtime/attempt.hpp"
#include "runtime/probe.hpp"

namespace sconce {
namespace {

void lower_batch(Program& program, std::int64_t most, const std::string& reason) {
    if (most == 0 || most >= program.settings.batch) return;
    program.warn(cat("frames run ", most == 1 ? "one" : cat("at most ", most), " at a time, because ", reason));
    program.settings.batch = static_cast<std::uint32_t>(most);
}

/// What the network and the task make of a batch whose first image has `seed`.
Values run_batch(const Program& program, Stream& stream, int batch, int seed) {
    const Tensors inputs = allocate_probe(program, stream, batch);
    fill_probe(program, stream, inputs, seed);
    const Tensors outputs = program.network->run(inputs, program.form());
    make_task(program.recipe.task, program.recipe, stream)->reduce(outputs, batch);
    return program.network->read(outputs);
}

Values entry_of(const Values& outputs, int place, int batch) {
    Values entry;
    for (const std::vector<float>& values : outputs) {
        const std::ptrdiff_t size = std::ssize(values) / batch;
        entry.emplace_back(values.begin() + place * size, values.begin() + (place + 1) * size);
    }
    return entry;
}

/// Whether the outputs that a place gave for two images follow those of the images alone, and not each other.
std::string why_place_is_unproven(const Program& program, const Values& alone, const Values& in_place,
                                  const Values& other_in_place) {
    constexpr double clearly = 2;
    bool any_follows = false;
    for (std::size_t i = 0; i < alone.size(); ++i) {
        const bool follows =
            relative_difference(alone[i], other_in_place[i]) > clearly * relative_difference(alone[i], in_place[i]);
        any_follows |= follows;
        // Class ids may well stay the same, where the scores beside them do not.
        if (!follows && program.outputs.at(i).type != Type::int64)
            return cat("its \"", program.outputs[i].name, "\" is much the same for different made-up images");
    }
    return any_follows ? "" : "its outputs are the same for different made-up images";
}

/// Every place gets an image of its own. With `prove` it then gets another, and must be seen to answer to it.
std::string why_batch_fails(const Program& program, Stream& stream, int batch, bool prove) {
    const Values together = run_batch(program, stream, batch, probe_seed);
    const Values shifted = prove ? run_batch(program, stream, batch, probe_seed + 1) : Values();
    std::string doubt;
    for (int place = 0; place < batch; ++place) {
        const Values alone = run_probe(program, stream, 1, probe_seed + place);
        const Values in_place = entry_of(together, place, batch);
        std::string difference = disagreement(program, alone, in_place);
        if (difference.empty() && prove && place > 0)
            difference = disagreement(program, alone, entry_of(shifted, place - 1, batch));
        if (!difference.empty()) return difference;
        if (!prove || !doubt.empty()) continue;
        const Values other = entry_of(shifted, place, batch);
        const auto size = [](const std::vector<float>& values) { return values.size(); };
        if (!std::ranges::equal(alone, other, {}, size, size)) return "its outputs have other sizes";
        doubt = why_place_is_unproven(program, alone, in_place, other);
    }
    return doubt.empty() ? "" : "a match would prove nothing, since " + doubt;
}

}  // namespace

void settle_batch(Program& program, Stream& stream) {
    if (program.settings.batch == 1) return;
    const ImageForm& form = program.image_form;
    lower_batch(program, form.unbatched ? 1 : 0, "the network takes one image, and no batch");
    lower_batch(program, form.batch, "the network has that batch built in");
    lower_batch(program, program.facts.most_images, "the network's code picks no more images from a batch");
    lower_batch(program, program.recipe.input.value().batch, "that is the recipe's input.batch");

    const std::vector<std::uint32_t> sizes = program.batch_sizes();
    for (auto size = sizes.rbegin(); *size > 1 && program.settings.batch > 1; ++size) {
        const std::string problem = attempt(stream.device(), [&] {
            return why_batch_fails(program, stream, static_cast<int>(*size), size == sizes.rbegin());
        });
        if (!problem.empty())
            lower_batch(program, 1, cat("a batch of ", *size, " does not match single frames: ", problem));
    }
}

}  // namespace sconce
