#include "load/warm_up.hpp"

#include <cmath>

#include "execute/attempt.hpp"
#include "execute/probe.hpp"
#include "preprocess/fit.hpp"

namespace sconce {
namespace {

void capture_graphs(Runner& runner, LoadedModel& model) {
    model.why_no_graph = attempt(model.device(), [&] {
        for (const std::uint32_t size : model.batch_sizes()) runner.capture(static_cast<int>(size));
        return "";
    });
    if (model.why_no_graph.empty()) return;
    runner.drop_graphs();
    model.warn("it runs without a CUDA graph: " + model.why_no_graph);
}

template <class T>
void append(std::vector<std::byte>& pixels, T value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    pixels.insert(pixels.end(), bytes.begin(), bytes.end());
}

/// A recipe for deep pixels may refuse bytes, and its own kernels are the ones to warm. Floats suit any window.
Frame draw_frame(const InputRecipe& input, std::vector<std::byte>& pixels) {
    const ProbeSize size = probe_size(input);
    const bool floats = input.scale == Scale::window;
    const bool deep = input.significant_bits > 8;
    for (std::int64_t i = 0; i < std::int64_t{size.width} * size.height; ++i) {
        const std::uint8_t level = probe_level(i % size.width, i / size.width, 0, probe_seed);
        if (floats) {
            append(pixels, static_cast<float>(std::lerp(input.bounds[0], input.bounds[1], level / 255.0)));
        } else if (deep) {
            append(pixels, static_cast<std::uint16_t>(level << (input.significant_bits - 8)));
        } else {
            append(pixels, level);
        }
    }
    const std::uint32_t format = floats ? SCONCE_PIXEL_MONO32F : (deep ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_MONO8);
    return check_frame({0, format, size.width, size.height, {{pixels.data(), pixels.size(), 0}}});
}

void run_probe_frames(Runner& runner, const LoadedModel& model, OwnMemory& memory) {
    const InputRecipe& input = *model.recipe.input;
    std::vector<std::byte> pixels;
    Frame frame = draw_frame(input, pixels);
    if (model.takes_reference()) frame.reference = std::make_shared<Frame>(frame);
    const HostMemory lender = memory.lender();
    const std::vector<std::uint32_t> sizes = model.batch_sizes();
    for (auto batch = sizes.rbegin(); batch != sizes.rend(); ++batch)
        runner.run_some(std::vector(*batch, InputView{frame, place(frame, input), &lender}), {});
}

/// A GPU's pool keeps blocks of up to 1 MiB apart from larger ones. So a smaller frame than any so far, whose tensors
/// fall below that size, would find no room among those of the larger frames.
void reserve_small_blocks(Stream& stream) {
    constexpr std::size_t count = 16;
    std::array<std::shared_ptr<void>, count> blocks;
    for (std::shared_ptr<void>& block : blocks) block = stream.allocate(1U << 20);
}

}  // namespace

void warm_up(Runner& runner, LoadedModel& model) {
    // A network that keeps state has had its trials on this thread, and is as new again.
    if (model.inputs.empty() || model.recipe_origin.empty() || model.facts.has_memory()) return;
    if (model.why_no_graph.empty()) capture_graphs(runner, model);
    if (!model.recipe.input) {
        if (!model.why_no_graph.empty()) run_probe(model, runner.stream(), 1, probe_seed);
        return;
    }
    const bool sizes_vary = model.recipe.input->fit == Fit::none || model.recipe.input->pad_to_multiple > 0;
    if (sizes_vary && !model.device().is_cpu() && model.settings.memory_limit == 0)
        reserve_small_blocks(runner.stream());
    OwnMemory memory;
    try {
        run_probe_frames(runner, model, memory);
    } catch (const Error& error) {
        runner.forget_frames();
        runner.stream().wait();
        // A made-up picture may be too strange for a network that is sound on real ones.
        if (error.status() != SCONCE_ERROR_INFERENCE || model.device().is_lost()) throw;
        model.warn(cat("on the warm-up image, ", error.what()));
    }
}

}  // namespace sconce
