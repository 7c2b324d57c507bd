#include "load/opening.hpp"

#include <algorithm>

#include "base/sha256.hpp"
#include "execute/host_link.hpp"
#include "execute/probe.hpp"
#include "load/batch_check.hpp"
#include "load/engine_choice.hpp"
#include "load/input_trial.hpp"
#include "load/meaning.hpp"
#include "load/recipe_choice.hpp"
#include "load/recipe_files.hpp"
#include "load/self_check.hpp"
#include "load/starter.hpp"
#include "load/tuning.hpp"
#include "os/process.hpp"
#include "tiling/tile_trial.hpp"

namespace sconce {
namespace {

/// Runs the plain network, and holds its outputs against the recipe. Gives nothing if it could not be tried.
Values first_run(LoadedModel& model, Stream& stream) {
    if (model.recipe_origin.empty()) return {};
    const bool can_probe = model.recipe.input || !model.recipe.warm_up.empty();
    const Trial trial = can_probe ? settle_input(model, stream) : Trial();
    if (!trial.problem.empty()) {
        model.warn("it is not warmed up. The recipe gives no width and height, and no usual size suits it: " +
                   trial.problem);
    } else if (can_probe) {
        model.note_shapes(trial.inputs, trial.outputs);
    }
    Values values = read_values(trial.outputs);
    settle_outputs(model, stream, trial.outputs);
    return values;
}

std::string graph_obstacle(const LoadedModel& model) {
    if (!model.facts.capture_obstacle.empty()) return model.facts.capture_obstacle;
    if (model.device().is_cpu()) return "it runs on the CPU";
    if (std::string obstacle = model.network->capture_obstacle(); !obstacle.empty()) return obstacle;
    if (!model.settings.graphs) return "graphs=off";
    const bool guessed = model.recipe.input && probe_size(*model.recipe.input).guessed;
    const bool has_size = !model.recipe_origin.empty() && !model.inputs.empty() && !guessed;
    return has_size ? "" : "no recipe gives its input's size";
}

/// A model that has been read, and is on no device yet.
struct ReadModel {
    std::unique_ptr<ModelFile> file;
    std::unique_ptr<NetworkBuilder> builder;
};

ReadModel load(const message::Open& open, LoadedModel& model) {
    const std::span<const std::byte> bytes = front::bytes_of(open.file);
    model.sha256 = sha256(bytes);
    const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const auto report = [name = open.name](const std::string& step) {
        front::log(SCONCE_LOG_WARNING, cat(name, ": ", step));
        front::note_building();
    };
    ReadModel read{open_model_file({text, open.name, open.folder, model.sha256, model.settings, front::log, report}),
                   nullptr};
    if (const std::vector<std::string_view> files = read.file->external_data(); !files.empty()) {
        Sha256 whole;
        whole.add(bytes);
        for (const std::string_view file : files) whole.add(std::as_bytes(std::span(file)));
        model.sha256 = whole.digits();
    }
    model.format = read.file->format();
    choose_recipe(open, *read.file, model);
    try {
        read.builder = read.file->load(model.recipe.json);
    } catch (const Error&) {
        model.missing_operators = read.file->missing_operators();
        throw;
    }
    model.facts = read.builder->facts();
    settle_precision(model);
    return read;
}

void list_models(const message::Open& open, Pipeline& pipeline) {
    pipeline.name = open.name;
    pipeline.settings = open.settings;
    if (open.pipeline_status != SCONCE_OK) fail(open.pipeline_status, open.pipeline_problem);
    pipeline.recipe = open.pipeline;
    if (open.pipeline) pipeline.file_sha256 = sha256(front::bytes_of(open.file));
    for (std::size_t i = 0; i < std::max<std::size_t>(open.stages.size(), 1); ++i) {
        LoadedModel& model = pipeline.models.emplace_back();
        model.name = pipeline.recipe ? open.stages[i].name : open.name;
        model.settings = open.settings;
        if (!pipeline.recipe || open.settings.deterministic) continue;
        if (const std::optional<int> batch = pipeline.recipe->stages[i].batch)
            model.settings.batch = static_cast<std::uint32_t>(*batch);
    }
}

void claim_device(Pipeline& pipeline) {
    const Settings& settings = pipeline.settings;
    std::string cpu_only;
    for (const LoadedModel& model : pipeline.models) {
        if (!model.facts.cpu_only.empty())
            cpu_only = cat(pipeline.recipe ? "in " + model.name + ", " : "", model.facts.cpu_only);
    }
    const bool automatic = settings.device == Settings::any_device;
    // Asking CUDA anything loads the driver, which device=cpu has no need of.
    const DeviceChoice choice = choose_device(settings.device, cpu_only, automatic ? cuda_support() : CudaSupport(),
                                              automatic && os::has_nvidia_gpu());
    for (LoadedModel& model : pipeline.models) {
        if (choice.index == Settings::cpu && !model.facts.gpu_only.empty())
            fail(SCONCE_ERROR_DEVICE, model.name, " cannot run on the CPU: ", model.facts.gpu_only);
        model.claim.emplace(choice.index, settings.memory_limit);
        model.device_reason = choice.reason;
        settle_tf32(model, settings.precision);
        if (automatic && model.facts.precision && !model.facts.cpu_only.empty() && cuda_support().built &&
            os::has_nvidia_gpu())
            model.warn(cat("it runs on the CPU, though there is a GPU, because ", model.facts.cpu_only));
    }
    const auto is_half = [](const LoadedModel& model) { return model.settings.precision == Precision::fp16; };
    if (const auto half = std::ranges::find_if(pipeline.models, is_half);
        half != pipeline.models.end() && choice.index == Settings::cpu)
        half->warn("precision=fp16 is slower than fp32 on most CPUs");
}

/// Puts the plain network on the device, in the state in which it was saved.
void build_plain(LoadedModel& model, const ReadModel& read, Stream& stream) {
    model.network.reset();
    stream.wait();
    model.set_network(read.builder->build({stream.device(), model.settings}));
}

/// Compiled code does not always show that it writes to its weights. Its answer to an image that it has seen does.
void look_for_state(LoadedModel& model, Stream& stream, const Values& first) {
    if (!model.facts.compiled || model.facts.keeps_state || first.empty()) return;
    run_probe(model, stream, 1, probe_seed + 1);
    if (disagreement(model, first, run_probe(model, stream, 1, probe_seed)).empty()) return;
    model.facts.keeps_state = true;
    model.facts.capture_obstacle = "it keeps state between calls";
}

/// Falls back to FP32 if the model fails its self-check in a TF32 that the host has not asked for.
void check_in_best_precision(LoadedModel& model, const ReadModel& read, Stream& stream, Precision asked,
                             bool is_tried) {
    try {
        return check_golden_sample(model, stream);
    } catch (const Error& error) {
        const bool chose_tf32 = asked == Precision::automatic && model.settings.precision == Precision::tf32;
        if (error.status() != SCONCE_ERROR_SELF_CHECK || !chose_tf32) throw;
    }
    end_tuning(model);
    model.settings.precision = Precision::fp32;
    model.self_check = {};
    build_plain(model, read, stream);
    if (is_tried && model.facts.tunable) tune(model, *read.builder, stream, run_probe(model, stream, 1, probe_seed));
    check_golden_sample(model, stream);
    model.warn("it runs in FP32, which is slower, because it fails its self-check in TF32");
}

void build(LoadedModel& model, const ReadModel& read, Stream& stream, bool suggest, Precision asked) {
    build_plain(model, read, stream);
    if (suggest && model.recipe_origin.empty()) suggest_recipe(model, stream);
    const Values plain = first_run(model, stream);
    look_for_state(model, stream, plain);
    if (model.facts.keeps_state && (model.settings.lanes > 1 || model.settings.batch > 1)) {
        model.warn("it keeps state between calls, so it has one lane and takes no batches");
        model.settings.lanes = model.settings.batch = 1;
    }
    if (model.is_tiled()) settle_tiles(model, stream);
    if (plain.empty() || !model.recipe.input) model.settings.batch = 1;
    if (!plain.empty()) tune(model, *read.builder, stream, plain);
    read_golden_sample(*read.file, model);
    if (model.settings.engine == EngineKind::tensorrt && model.network->engine() == "onnxruntime") {
        settle_batch(model, stream);  // the engine is built for it
        compile_engine(model, *read.builder, stream, plain);
    }

    // Python's answer is that of a first call, and so is that for the first frame. Such a network is never tuned.
    if (model.facts.keeps_state && model.golden) build_plain(model, read, stream);
    check_in_best_precision(model, read, stream, asked, !plain.empty());
    if (model.facts.has_memory()) build_plain(model, read, stream);

    settle_batch(model, stream);
    end_tuning(model);
    model.why_no_graph = graph_obstacle(model);
    upload_reference(model, stream);
}

}  // namespace

std::unique_ptr<Stream> prepare_pipeline(const message::Open& open, Pipeline& pipeline) {
    list_models(open, pipeline);
    const int threads = fix_cpu_threads(static_cast<int>(open.settings.threads));
    std::vector<ReadModel> read;
    for (LoadedModel& model : pipeline.models) {
        const std::size_t stage = read.size();
        model.settings.threads = static_cast<std::uint32_t>(threads);
        read.push_back(
            pipeline.in_stage(stage, [&] { return load(pipeline.recipe ? open.stages[stage] : open, model); }));
    }
    if (!open.settings.reference.empty() && !pipeline.takes_reference())
        fail(SCONCE_ERROR_OPTION, "the option reference is given, but ", open.name,
             R"( has no "reference" in its recipe's input)");
    claim_device(pipeline);
    std::unique_ptr<Stream> stream = pipeline.device().make_stream(open.settings.priority);
    for (std::size_t i = 0; i < read.size(); ++i) {
        pipeline.in_stage(i, [&] {
            build(pipeline.models[i], read[i], *stream, pipeline.inspecting && !pipeline.recipe,
                  open.settings.precision);
        });
        stream->wait();  // other lanes read the weights from streams of their own
        read[i].builder.reset();
    }
    check_engines(pipeline);
    if (pipeline.recipe) connect_stages(pipeline);
    return stream;
}

}  // namespace sconce
