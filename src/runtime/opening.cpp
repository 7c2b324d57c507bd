#include "runtime/opening.hpp"

#include <algorithm>

#include "base/pipeline_file.hpp"
#include "base/sha256.hpp"
#include "os/process.hpp"
#include "runtime/batch_check.hpp"
#include "runtime/front.hpp"
#include "runtime/input_trial.hpp"
#include "runtime/meaning.hpp"
#include "runtime/probe.hpp"
#include "runtime/recipe_choice.hpp"
#include "runtime/self_check.hpp"
#include "runtime/starter.hpp"
#include "runtime/tile_trial.hpp"
#include "runtime/tuning.hpp"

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

/// Runs the plain network, and holds its outputs against the recipe. Gives nothing if it could not be tried.
Values first_run(Program& program, Stream& stream) {
    if (program.recipe_origin.empty()) return {};
    const bool can_probe = program.recipe.input || !program.recipe.warm_up.empty();
    const Trial trial = can_probe ? settle_input(program, stream) : Trial();
    if (!trial.problem.empty()) {
        program.warn("it is not warmed up. The recipe gives no width and height, and no usual size suits it: " +
                     trial.problem);
    } else if (can_probe) {
        program.note_shapes(trial.inputs, trial.outputs);
    }
    Values values = program.network->read(trial.outputs);
    settle_outputs(program, stream, trial.outputs, values);
    return values;
}

std::string graph_obstacle(const Program& program) {
    if (!program.facts.capture_obstacle.empty()) return program.facts.capture_obstacle;
    if (program.device().is_cpu()) return "it runs on the CPU";
    if (!program.settings.graphs) return "graphs=off";
    const bool guessed = program.recipe.input && probe_size(*program.recipe.input).guessed;
    const bool has_size = !program.recipe_origin.empty() && !program.inputs.empty() && !guessed;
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

/// Puts the plain network on the device, in the state in which it was saved.
void build_plain(Program& program, const Loaded& loaded, Stream& stream) {
    program.network.reset();
    stream.wait();
    program.set_network(loaded.file->build(stream.device(), program.settings.half, false));
}

/// Compiled code does not always show that it writes to its weights. Its answer to an image that it has seen does.
void look_for_state(Program& program, Stream& stream, const Values& first) {
    if (!program.facts.compiled || program.facts.keeps_state || first.empty()) return;
    run_probe(program, stream, 1, probe_seed + 1);
    if (disagreement(program, first, run_probe(program, stream, 1, probe_seed)).empty()) return;
    program.facts.keeps_state = true;
    program.facts.capture_obstacle = "it keeps state between calls";
}

void serve_in_turn(Program& program) {
    if (program.settings.lanes > 1 || program.settings.batch > 1)
        program.warn("it keeps state between calls, so it has one lane and takes no batches");
    program.settings.lanes = program.settings.batch = 1;
}

void build(Program& program, const Loaded& loaded, Stream& stream, bool suggest) {
    build_plain(program, loaded, stream);
    if (suggest && program.recipe_origin.empty()) suggest_recipe(program, stream);
    const Values plain = first_run(program, stream);
    look_for_state(program, stream, plain);
    if (program.facts.keeps_state) serve_in_turn(program);
    if (program.is_tiled()) settle_tiles(program, stream);
    if (!plain.empty()) tune(program, *loaded.file, stream, plain);

    // Python's answer is that of a first call, and so is that for the first frame. Such a network is never tuned.
    read_golden_sample(*loaded.model, program);
    if (program.facts.keeps_state && program.golden) build_plain(program, loaded, stream);
    check_golden_sample(program, stream);
    if (program.facts.has_memory()) build_plain(program, loaded, stream);

    if (plain.empty() || !program.recipe.input) program.settings.batch = 1;
    settle_batch(program, stream);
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
