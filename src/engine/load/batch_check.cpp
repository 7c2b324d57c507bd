#include "load/batch_check.hpp"

#include <algorithm>

#include "execute/attempt.hpp"
#include "execute/probe.hpp"

namespace sconce {
namespace {

void lower_batch(LoadedModel& model, std::int64_t most, const std::string& reason) {
    if (most == 0 || most >= model.settings.batch) return;
    model.warn(cat("frames run ", most == 1 ? "one" : cat("at most ", most), " at a time, because ", reason));
    model.settings.batch = static_cast<std::uint32_t>(most);
}

/// What the network and the task make of a batch whose first image has `seed`.
Values run_batch(const LoadedModel& model, Stream& stream, int batch, int seed) {
    const Tensors inputs = allocate_probe(model, stream, batch);
    fill_probe(model, stream, inputs, seed);
    const Tensors outputs = model.network->run(inputs, model.form());
    make_task(model.recipe.task, model.recipe, stream)->reduce(outputs, batch);
    return read_values(outputs);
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
std::string why_place_is_unproven(const LoadedModel& model, const Values& alone, const Values& in_place,
                                  const Values& other_in_place) {
    constexpr double clearly = 2;
    bool any_follows = false;
    for (std::size_t i = 0; i < alone.size(); ++i) {
        const bool follows =
            relative_difference(alone[i], other_in_place[i]) > clearly * relative_difference(alone[i], in_place[i]);
        any_follows |= follows;
        // Class ids may well stay the same, where the scores beside them do not.
        if (!follows && model.outputs.at(i).type != Type::int64)
            return cat("its \"", model.outputs[i].name, "\" is much the same for different made-up images");
    }
    return any_follows ? "" : "its outputs are the same for different made-up images";
}

/// Every place gets an image of its own. With `prove` it then gets another, and must be seen to answer to it.
std::string why_batch_fails(const LoadedModel& model, Stream& stream, int batch, bool prove) {
    const Values together = run_batch(model, stream, batch, probe_seed);
    const Values shifted = prove ? run_batch(model, stream, batch, probe_seed + 1) : Values();
    std::string doubt;
    for (int place = 0; place < batch; ++place) {
        const Values alone = run_probe(model, stream, 1, probe_seed + place);
        const Values in_place = entry_of(together, place, batch);
        std::string difference = disagreement(model, alone, in_place);
        if (difference.empty() && prove && place > 0)
            difference = disagreement(model, alone, entry_of(shifted, place - 1, batch));
        if (!difference.empty()) return difference;
        if (!prove || !doubt.empty()) continue;
        const Values other = entry_of(shifted, place, batch);
        const auto size = [](const std::vector<float>& values) { return values.size(); };
        if (!std::ranges::equal(alone, other, {}, size, size)) return "its outputs have other sizes";
        doubt = why_place_is_unproven(model, alone, in_place, other);
    }
    return doubt.empty() ? "" : "a match would prove nothing, since " + doubt;
}

}  // namespace

void settle_batch(LoadedModel& model, Stream& stream) {
    if (model.settings.batch == 1) return;
    const ImageForm& form = model.image_form;
    lower_batch(model, form.unbatched ? 1 : 0, "the network takes one image, and no batch");
    lower_batch(model, std::max(form.batch, model.facts.fixed_batch), "the network has that batch built in");
    lower_batch(model, model.facts.most_images, "the network's code picks no more images from a batch");
    lower_batch(model, model.recipe.input.value().batch, "that is the recipe's input.batch");

    const std::vector<std::uint32_t> sizes = model.batch_sizes();
    for (auto size = sizes.rbegin(); *size > 1 && model.settings.batch > 1; ++size) {
        const std::string problem = attempt(stream.device(), [&] {
            return why_batch_fails(model, stream, static_cast<int>(*size), size == sizes.rbegin());
        });
        if (!problem.empty())
            lower_batch(model, 1, cat("a batch of ", *size, " does not match single frames: ", problem));
    }
}

}  // namespace sconce
