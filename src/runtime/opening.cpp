#include "runtime/opening.hpp"

#include <algorithm>
#include <cmath>

#include "base/pipeline_file.hpp"
#include "base/sha256.hpp"
#include "os/process.hpp"
#include "runtime/attempt.hpp"
#include "runtime/front.hpp"
#include "runtime/meaning.hpp"
#include "runtime/probe.hpp"
#include "runtime/recipe_choice.hpp"
#include "runtime/self_check.hpp"
#include "runtime/starter.hpp"
#include "runtime/tuning.hpp"
#include "task/task.hpp"

namespace sconce {
namespace {

std::unique_ptr<NetworkFile> load_network(const ModelFile& model, Program& program) {
    provide_operators(program.settings.operator_libraries);
    try {
        return model.load(program.recipe.quantized_engine);
    } catch (const Error&) {
        program.missing_operators = model.missing_operators();
        throw;
    }
}

bool size_is_guessed(const Recipe& recipe) { return recipe.input && probe_size(*recipe.input).guessed; }

/// Runs the plain network once, and holds its outputs against the recipe.
Values first_run(Program& program, Stream& stream) {
    const Tensors inputs = allocate_probe(program, stream, 1);
    fill_probe(program, stream, inputs, probe_seed);
    Tensors outputs;
    const std::string problem = attempt(stream.device(), [&] {
        outputs = program.network->run(inputs, program.form());
        return "";
    });
    if (!problem.empty()) {
        const std::string input =
            cat("an input of shape ", shape_text(inputs[0].shape), program.settings.half ? " in fp16" : "");
        if (!size_is_guessed(program.recipe)) {
            fail(SCONCE_ERROR_RECIPE, program.recipe_origin, " asks for ", input, ", on which ", problem);
        }
        program.warn(cat("it is not warmed up. The recipe gives no width and height, and on ", input, ' ', problem));
        return {};
    }
    program.note_shapes(inputs, outputs);
    Values values = program.network->read(outputs);
    settle_outputs(program, stream, outputs, values);
    return values;
}

/// A trace may have a batch of one built in, and a network may mix the images of a batch.
void check_batch(Program& program, Stream& stream, const Values& single, int batch) {
    const std::string problem = attempt(stream.device(), [&] {
        const Tensors inputs = allocate_probe(program, stream, batch);
        fill_probe(program, stream, inputs, probe_seed);
        const Tensors outputs = program.network->run(inputs, program.form());
        make_task(program.recipe.task, program.recipe, stream)->reduce(outputs, batch);
        Values first = program.network->read(outputs);
        for (std::vector<float>& values : first) values.resize(values.size() / static_cast<std::size_t>(batch));
        return disagreement(single, first, program.settings.half);
    });
    if (problem.empty()) return;
    program.warn(
        cat("frames run one at a time, because a batch of ", batch, " does not match single frames: ", problem));
    program.settings.batch = 1;
}

std::string graph_obstacle(const Program& program) {
    if (!program.facts.capture_obstacle.empty()) return program.facts.capture_obstacle;
    if (program.device().is_cpu()) return "it runs on the CPU";
    if (!program.settings.graphs) return "graphs=off";
    const bool has_size = !program.recipe_origin.empty() && !program.inputs.empty() && !size_is_guessed(program.recipe);
    return has_size ? "" : "no recipe gives its input's size";
}

/// A model that has been read, and is on no device yet.
struct Loaded {
    std::unique_ptr<ModelFile> model;
    std::unique_ptr<NetworkFile> file;
};

Loaded load(const message::Open& open, Program& program) {
    const std::span<const std::byte> bytes = front::bytes_of(open.file);
    program.sha256 = sha256(bytes);
    Loaded loaded{open_model_file(bytes, open.name), nullptr};
    program.format = loaded.model->format();
    choose_recipe(open, *loaded.model, program);
    program.has_maps = program.recipe.task == TaskKind::segment;
    loaded.file = load_network(*loaded.model, program);
    program.facts = loaded.file->facts();
    return loaded;
}

void list_programs(const message::Open& open, Chain& chain) {
    chain.name = open.name;
    chain.settings = open.settings;
    if (names_a_pipeline(open.name)) {
        const std::span<const std::byte> bytes = front::bytes_of(open.file);
        chain.pipeline_sha256 = sha256(bytes);
        chain.pipeline = parse_pipeline({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, open.name);
        if (chain.pipeline->stages.size() != open.stages.size())
            fail(SCONCE_ERROR_INTERNAL, "the models of ", open.name, " have not all been read");
    }
    for (std::size_t i = 0; i < std::max<std::size_t>(open.stages.size(), 1); ++i) {
        Program& program = chain.programs.emplace_back();
        program.name = chain.pipeline ? open.stages[i].name : open.name;
        program.settings = open.settings;
        if (!chain.pipeline || open.settings.deterministic) continue;
        if (const std::optional<int> batch = chain.pipeline->stages[i].batch)
            program.settings.batch = static_cast<std::uint32_t>(*batch);
    }
}

void claim_device(Chain& chain) {
    const Settings& settings = chain.settings;
    std::string cpu_only;
    for (const Program& program : chain.programs) {
        if (!program.facts.cpu_only.empty())
            cpu_only = cat(chain.pipeline ? "in " + program.name + ", " : "", program.facts.cpu_only);
    }
    const bool automatic = settings.device == Settings::any_device;
    // Asking CUDA anything loads the driver, which device=cpu has no need of.
    const DeviceChoice choice = choose_device(settings.device, cpu_only, automatic ? cuda_support() : CudaSupport(),
                                              automatic && os::has_nvidia_card());
    for (Program& program : chain.programs) {
        if (choice.index == Settings::cpu && !program.facts.card_only.empty())
            fail(SCONCE_ERROR_DEVICE, program.name, " cannot run on the CPU: ", program.facts.card_only);
        program.claim.emplace(choice.index, settings.memory_limit);
        program.device_reason = choice.reason;
    }
    if (settings.half && choice.index == Settings::cpu)
        chain.programs[0].warn("precision=fp16 is slower than fp32 on most CPUs");
}

void build(Program& program, const Loaded& loaded, Stream& stream, bool suggest) {
    if (program.facts.keeps_state) {
        if (!program.facts.only_caches || program.settings.lanes > 1 || program.settings.batch > 1) {
            program.warn(
                "it keeps state between calls, the warm-up's included, so it has one lane and takes no batches");
        }
        program.settings.lanes = program.settings.batch = 1;
    }
    program.network = loaded.file->build(stream.device(), program.settings.half, false);
    if (suggest && program.recipe_origin.empty()) suggest_recipe(program, stream);
    // Python's answer is that of a first call. Such a network is never tuned, so this is the one that will serve.
    if (program.facts.keeps_state) check_golden_sample(*loaded.model, program, stream);
    const bool can_probe = program.recipe.input || !program.recipe.warm_up.empty();
    const Values plain = can_probe ? first_run(program, stream) : Values();
    if (!plain.empty()) tune(program, *loaded.file, stream, plain);
    if (!program.facts.keeps_state) check_golden_sample(*loaded.model, program, stream);
    if (plain.empty() || !program.recipe.input) program.settings.batch = 1;
    const std::vector<std::uint32_t> sizes = program.batch_sizes();
    for (auto size = sizes.rbegin(); *size > 1 && program.settings.batch > 1; ++size)
        check_batch(program, stream, plain, static_cast<int>(*size));
    program.why_no_graph = graph_obstacle(program);
}

}  // namespace

std::unique_ptr<Stream> prepare_chain(const message::Open& open, Chain& chain) {
    list_programs(open, chain);
    const int threads = enter_network_thread(static_cast<int>(open.settings.threads), front::log);
    std::vector<Loaded> loaded;
    for (Program& program : chain.programs) {
        const std::size_t stage = loaded.size();
        program.settings.threads = static_cast<std::uint32_t>(threads);
        loaded.push_back(
            chain.in_stage(stage, [&] { return load(chain.pipeline ? open.stages[stage] : open, program); }));
        if (chain.pipeline && !program.recipe.rules.empty())
            program.warn("its recipe's rules are not applied in a pipeline, which has rules of its own");
    }
    claim_device(chain);
    std::unique_ptr<Stream> stream = chain.device().make_stream(open.settings.priority);
    for (std::size_t i = 0; i < loaded.size(); ++i) {
        chain.in_stage(i, [&] { build(chain.programs[i], loaded[i], *stream, chain.inspecting && !chain.pipeline); });
        stream->wait();  // other lanes read the weights from streams of their own
        loaded[i].file.reset();
    }
    if (chain.pipeline) connect_stages(chain);
    return stream;
}

}  // namespace sconce
