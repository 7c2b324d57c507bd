#include "runtime/opening.hpp"

#include <algorithm>
#include <cmath>

#include "base/sha256.hpp"
#include "os/process.hpp"
#include "runtime/attempt.hpp"
#include "runtime/front.hpp"
#include "runtime/probe.hpp"
#include "runtime/recipe_choice.hpp"
#include "runtime/self_check.hpp"
#include "runtime/tuning.hpp"
#include "task/outputs.hpp"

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
    make_task(program.recipe.task, program.recipe, stream)->reduce(outputs, 1);
    Values values = program.network->read(outputs);
    for (const std::string& warning : review_outputs(outputs, values, program.recipe)) program.warn(warning);
    return values;
}

/// A trace may have a batch of one built in, and a network may mix the images of a batch.
void check_batch(Program& program, Stream& stream, const Values& single) {
    const auto batch = static_cast<int>(program.settings.batch);
    const std::string problem = attempt(stream.device(), [&] {
        const Tensors inputs = allocate_probe(program, stream, batch);
        fill_probe(program, stream, inputs, probe_seed);
        const Tensors outputs = program.network->run(inputs, program.form());
        make_task(program.recipe.task, program.recipe, stream)->reduce(outputs, batch);
        Values first = program.network->read(outputs);
        for (std::vector<float>& values : first) values.resize(values.size() / program.settings.batch);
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

void capture_graphs(Lane& lane, Program& program) {
    program.why_no_graph = attempt(program.device(), [&] {
        lane.capture(1);
        if (program.settings.batch > 1) lane.capture(static_cast<int>(program.settings.batch));
        return "";
    });
    if (program.why_no_graph.empty()) return;
    lane.drop_graphs();
    program.warn("it runs without a CUDA graph: " + program.why_no_graph);
}

void run_probe_frames(Lane& lane, Program& program) {
    const InputRecipe& input = *program.recipe.input;
    const ProbeSize size = probe_size(input);
    // A recipe for deep pixels may refuse bytes, and its own kernels are the ones to warm.
    const bool deep = input.significant_bits > 8 || (input.scale == Scale::window && input.bounds[1] > UINT8_MAX);
    const int shift = !deep ? 0 : (input.significant_bits > 8 ? input.significant_bits : 16) - 8;
    std::vector<std::uint8_t> pixels;
    for (std::int64_t i = 0; i < std::int64_t{size.width} * size.height; ++i) {
        const int level = probe_level(i % size.width, i / size.width, 0, probe_seed) << shift;
        pixels.push_back(static_cast<std::uint8_t>(level));
        if (deep) pixels.push_back(static_cast<std::uint8_t>(level >> 8));
    }
    const Frame frame = check_frame({0,
                                     deep ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_MONO8,
                                     size.width,
                                     size.height,
                                     {{pixels.data(), pixels.size(), 0}}});
    OwnMemory memory;
    if (program.settings.batch > 1) lane.run(std::vector(program.settings.batch, frame), memory.lender(), {});
    const ResultBlock result = lane.run({&frame, 1}, memory.lender(), {}).at(0);
    if (const std::string warning = result.boxes ? review_boxes(*result.boxes) : ""; !warning.empty()) {
        program.warn("on the warm-up image, " + warning);
    }
}

}  // namespace

std::unique_ptr<Stream> prepare_program(const message::Open& open, Program& program) {
    program.name = open.name;
    program.settings = open.settings;
    program.settings.threads =
        static_cast<std::uint32_t>(enter_network_thread(static_cast<int>(open.settings.threads), front::log));

    const std::span<const std::byte> bytes = front::bytes_of(open.file);
    program.sha256 = sha256(bytes);
    const std::unique_ptr<ModelFile> model = open_model_file(bytes, open.name);
    program.format = model->format();
    choose_recipe(open, *model, program);
    const std::unique_ptr<NetworkFile> file = load_network(*model, program);
    program.facts = file->facts();

    const bool automatic = open.settings.device == Settings::any_device;
    // Asking CUDA anything loads the driver, which device=cpu has no need of.
    const DeviceChoice choice =
        choose_device(open.settings.device, program.facts.cpu_only, automatic ? cuda_support() : CudaSupport(),
                      automatic && os::has_nvidia_card());
    if (choice.index == Settings::cpu && !program.facts.card_only.empty())
        fail(SCONCE_ERROR_DEVICE, program.name, " cannot run on the CPU: ", program.facts.card_only);
    Device& device = program.claim.emplace(choice.index, open.settings.memory_limit).device();
    program.device_reason = choice.reason;
    if (program.settings.half && device.is_cpu()) program.warn("precision=fp16 is slower than fp32 on most CPUs");
    if (program.facts.keeps_state) {
        if (!program.facts.only_caches || program.settings.lanes > 1 || program.settings.batch > 1) {
            program.warn(
                "it keeps state between calls, the warm-up's included, so it has one lane and takes no batches");
        }
        program.settings.lanes = program.settings.batch = 1;
    }

    std::unique_ptr<Stream> stream = device.make_stream(program.settings.priority);
    program.network = file->build(device, program.settings.half, false);
    if (program.inspecting && program.recipe_origin.empty()) suggest_recipe(program, *stream);
    // Python's answer is that of a first call. Such a network is never tuned, so this is the one that will serve.
    if (program.facts.keeps_state) check_golden_sample(*model, program, *stream);
    const bool can_probe = program.recipe.input || !program.recipe.warm_up.empty();
    const Values plain = can_probe ? first_run(program, *stream) : Values();
    if (!plain.empty()) tune(program, *file, *stream, plain);
    if (!program.facts.keeps_state) check_golden_sample(*model, program, *stream);
    if (plain.empty() || !program.recipe.input) program.settings.batch = 1;
    if (program.settings.batch > 1) check_batch(program, *stream, plain);
    program.why_no_graph = graph_obstacle(program);
    stream->wait();  // other lanes read the weights from streams of their own
    return stream;
}

void warm_up(Lane& lane, Program& program) {
    if (program.inputs.empty() || program.recipe_origin.empty()) return;
    if (program.why_no_graph.empty()) capture_graphs(lane, program);
    if (!program.recipe.input) {
        if (!program.why_no_graph.empty()) run_probe(program, lane.stream(), 1, probe_seed);
        return;
    }
    try {
        run_probe_frames(lane, program);
    } catch (const Error& error) {
        // A made-up picture may be too strange for a network that is sound on real ones.
        if (error.status() != SCONCE_ERROR_INFERENCE || program.device().is_lost()) throw;
        program.warn(cat("on the warm-up image, ", error.what()));
    }
}

}  // namespace sconce
