#include "runtime/warm_up.hpp"

#include "preprocess/fit.hpp"
#include "runtime/attempt.hpp"
#include "runtime/probe.hpp"

namespace sconce {
namespace {

void capture_graphs(Runner& runner, Program& program) {
    program.why_no_graph = attempt(program.device(), [&] {
        for (const std::uint32_t size : program.batch_sizes()) runner.capture(static_cast<int>(size));
        return "";
    });
    if (program.why_no_graph.empty()) return;
    runner.drop_graphs();
    program.warn("it runs without a CUDA graph: " + program.why_no_graph);
}

void run_probe_frames(Runner& runner, const Program& program, OwnMemory& memory) {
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
    const HostMemory lender = memory.lender();
    const std::vector<std::uint32_t> sizes = program.batch_sizes();
    for (auto batch = sizes.rbegin(); batch != sizes.rend(); ++batch)
        runner.run_some(std::vector(*batch, Shot{frame, place(frame, input), &lender}), {});
}

}  // namespace

void warm_up(Runner& runner, Program& program) {
    // A network that keeps state has had its trials on this thread, and is as new again.
    if (program.inputs.empty() || program.recipe_origin.empty() || program.facts.has_memory()) return;
    if (program.why_no_graph.empty()) capture_graphs(runner, program);
    if (!program.recipe.input) {
        if (!program.why_no_graph.empty()) run_probe(program, runner.stream(), 1, probe_seed);
        return;
    }
    OwnMemory memory;
    try {
        run_probe_frames(runner, program, memory);
    } catch (const Error& error) {
        runner.forget_frames();
        runner.stream().wait();
        // A made-up picture may be too strange for a network that is sound on real ones.
        if (error.status() != SCONCE_ERROR_INFERENCE || program.device().is_lost()) throw;
        program.warn(cat("on the warm-up image, ", error.what()));
    }
}

}  // namespace sconce
