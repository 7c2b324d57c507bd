#include "load/tuning.hpp"

#include <algorithm>
#include <utility>

#include "backend/form_choices.hpp"
#include "base/sha256.hpp"
#include "execute/attempt.hpp"
#include "execute/host_link.hpp"
#include "load/engine_choice.hpp"

namespace sconce {
namespace {

using Names = std::vector<std::string>;

/// Times differ from one open to the next, and forms in their last bits. A guessed size is not that of the frames.
bool is_timed(const LoadedModel& model) {
    return model.settings.autotune.value_or(!model.device().is_cpu()) && !model.settings.deterministic &&
           !(model.recipe.input && probe_size(*model.recipe.input).guessed);
}

bool gains_from_tuning(const LoadedModel& model) {
    if (!model.settings.rewrites || !model.facts.tunable) return false;
    if (model.facts.precision) return model.device().is_cpu();  // ONNX Runtime has its own for a GPU
    // Channels-last feeds a GPU's tensor cores. Without them, only timing can show that it gains.
    if (!model.device().is_cpu()) return model.settings.is_coarse() || is_timed(model);
    return model.settings.half || model.facts.cpu_only.empty();
}

std::shared_ptr<FormChoices> read_choices(const LoadedModel& model) {
    std::string key = cat(SCONCE_VERSION, ", ", model.sha256, ", ", model.device().identity(), ", ",
                          precision_name(model), ", memory_limit ", model.settings.memory_limit);
    for (const auto& [library, version] : about_backends()) key += cat(", ", library, ' ', version);
    std::filesystem::path file = engine_cache_folder(model.settings);
    if (!file.empty()) file /= sha256(std::as_bytes(std::span(key))).substr(0, 32) + ".forms";
    return std::make_shared<FormChoices>(file, [name = model.name, is_first = true]() mutable {
        if (std::exchange(is_first, false))
            front::log(SCONCE_LOG_WARNING,
                       cat(name, ": timing its faster forms, which can take minutes the first time"));
        front::note_building();
    });
}

/// The choice between the whole network's two forms, which depends on the size of its input.
std::string network_place(const LoadedModel& model) {
    return cat("network ", model.inputs.empty() ? "" : shape_text(model.inputs[0].shape));
}

double time_network(const LoadedModel& model, Stream& stream) {
    const Tensors inputs = allocate_probe(model, stream, 1);
    fill_probe(model, stream, inputs, probe_seed);
    const std::function<void()> run = [&] { model.network->run(inputs, model.form()); };
    return time_calls(stream, {&run, 1}, 1).at(0);
}

/// The outputs, and the floats from which the network selects them. Class ids there change with any rounding.
Values run_witnessed(const LoadedModel& model, Stream& stream, int seed) {
    const Tensors inputs = allocate_probe(model, stream, 1);
    fill_probe(model, stream, inputs, seed);
    Tensors outputs = model.network->run(inputs, OutputForm::witnessed);
    const auto witnesses = outputs.begin() + std::min(std::ssize(outputs), std::ssize(model.outputs));
    outputs.erase(std::remove_if(witnesses, outputs.end(), [](const Tensor& one) { return one.type != Type::float32; }),
                  outputs.end());
    return read_values(outputs);
}

/// What the forms of a network are compared by.
struct Evidence {
    Values plain;
    bool witnessed = false;
};

/// Empty if a tuned form that gives `evidence` is proven by that. It takes up witnesses if the outputs do not serve.
std::string find_evidence(const LoadedModel& model, Stream& stream, Evidence& evidence) {
    std::string doubt = why_unproven(model, evidence.plain, run_probe(model, stream, 1, probe_seed + 1));
    if (doubt.empty()) return "";
    const std::size_t outputs = evidence.plain.size();
    evidence = {run_witnessed(model, stream, probe_seed), true};
    const Values other = run_witnessed(model, stream, probe_seed + 1);
    for (std::size_t i = outputs; i < std::min(evidence.plain.size(), other.size()); ++i) {
        if (evidence.plain[i] != other[i]) return "";
    }
    return doubt;
}

class Tuner {
public:
    Tuner(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Evidence& evidence)
        : model_(model), builder_(builder), stream_(stream), evidence_(evidence) {}

    /// Builds the tuned form without those rewrites, and says how it differs from the plain one, if it does.
    std::string try_without(const Names& rewrites) {
        return attempt(stream_.device(), [&] {
            build(true, rewrites);
            return disagreement(model_, evidence_.plain,
                                evidence_.witnessed ? run_witnessed(model_, stream_, probe_seed)
                                                    : run_probe(model_, stream_, 1, probe_seed));
        });
    }

    /// Leaves out rewrites until none is left, since one may take up the steps that another has let go. Returns them.
    Names strip(std::string& problem) {
        Names left_out;
        while (model_.network && !model_.network->rewrites().empty()) {
            for (const auto& [name, places] : model_.network->rewrites()) left_out.push_back(name);
            problem = try_without(left_out);
        }
        return left_out;
    }

    /// Takes the rewrites back one at a time, and keeps each that leaves the answer as it is.
    void restore(const Names& rewrites) {
        Names left_out = rewrites;
        std::string problem;
        for (const std::string& name : rewrites) {
            Names fewer = left_out;
            std::erase(fewer, name);
            problem = try_without(fewer);
            if (problem.empty()) {
                left_out = fewer;
            } else {
                model_.warn(cat("it runs without the rewrite \"", name, "\", with which it does not match: ", problem));
            }
        }
        if (!problem.empty()) build(true, left_out);
    }

    /// Goes back to the plain form, which took `plain_ms`, if the tuned one is slower.
    void keep_the_faster(double plain_ms) {
        const double tuned_ms = time_network(model_, stream_);
        const bool is_faster = tuned_ms <= plain_ms;
        model_.choices->keep(network_place(model_), {.form = is_faster ? "tuned" : "plain",
                                                     .trials = {{"plain", plain_ms, ""}, {"tuned", tuned_ms, ""}}});
        if (!is_faster) build(false, {});
    }

    void give_up(const std::string& problem) {
        model_.warn("it runs plainly, because its tuned, channels-last form does not match: " + problem);
        build(false, {});
    }

private:
    /// Only one form is on the device at a time.
    void build(bool tuned, const Names& left_out) {
        model_.network.reset();
        stream_.wait();
        stream_.device().trim();
        model_.set_network(builder_.build({stream_.device(), model_.settings, tuned, left_out, {}, model_.choices}));
    }

    LoadedModel& model_;
    const NetworkBuilder& builder_;
    Stream& stream_;
    const Evidence& evidence_;
};

}  // namespace

void tune(LoadedModel& model, const NetworkBuilder& builder, Stream& stream, const Values& plain) {
    if (!gains_from_tuning(model)) return;
    Evidence evidence{plain};
    const std::string doubt = attempt(stream.device(), [&] { return find_evidence(model, stream, evidence); });
    if (!doubt.empty()) {
        front::log(SCONCE_LOG_INFO, cat(model.name, " runs plainly, because a faster form cannot be checked: ", doubt));
        return;
    }
    model.choices = is_timed(model) ? read_choices(model) : nullptr;
    const std::optional<FormChoice> known = model.choices ? model.choices->find(network_place(model)) : std::nullopt;
    if (known && known->form == "plain") return;
    const bool compares = model.choices && !known;
    const double plain_ms = compares ? time_network(model, stream) : 0;

    Tuner tuner(model, builder, stream, evidence);
    if (std::string problem = tuner.try_without({}); !problem.empty()) {
        const Names rewrites = tuner.strip(problem);
        if (!problem.empty()) return tuner.give_up(problem);
        tuner.restore(rewrites);
    }
    if (compares) tuner.keep_the_faster(plain_ms);
}

void end_tuning(LoadedModel& model) try {
    if (model.choices) model.choices->close();
} catch (const Error& error) {
    model.warn(cat("its faster forms will be timed again at each open: ", error.what(),
                   ". Name a folder for them with the option engine_cache"));
}

}  // namespace sconce
