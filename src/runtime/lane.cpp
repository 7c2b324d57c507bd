#include "runtime/lane.hpp"

#include "preprocess/fit.hpp"
#include "runtime/stages.hpp"
#include "runtime/tiles.hpp"

namespace sconce {

Lane::Lane(const Chain& chain, std::unique_ptr<Stream> stream) : chain_(chain), stream_(std::move(stream)) {
    for (const Program& program : chain.programs) runners_.emplace_back(program, *stream_);
}

void Lane::reset_buffers() {
    frame_ = {};
    for (Runner& runner : runners_) runner.reset_buffers();
}

void Lane::settle_after_error() {
    for (Runner& runner : runners_) runner.forget_frames();
    stream_->wait();
    // What a refused frame took must not starve the frames that fitted before it.
    if (current_error().status() == SCONCE_ERROR_OUT_OF_MEMORY) reset_buffers();
}

void Lane::stay_awake() {
    constexpr std::uint64_t bytes = 4096;
    stream_->clear(trifle_.reserve(*stream_, bytes), bytes);
    stream_->wait();
}

ResultBlock Lane::result_of(Outcome&& outcome, const Frame& frame) const {
    const Recipe& recipe = chain_.programs[0].recipe;
    ResultBlock result = std::move(outcome);
    result.task = chain_.pipeline ? SCONCE_TASK_PIPELINE : static_cast<std::int32_t>(recipe.task);
    result.width = frame.width;
    result.height = frame.height;
    result.tag = frame.tag;
    if (!chain_.pipeline && !recipe.output.mask) {
        result.mask.reset();
        result.heat_map.reset();
    }
    return result;
}

std::vector<ResultBlock> Lane::run(std::span<const Order> orders, Extras extras) try {
    std::vector<ResultBlock> results;
    if (chain_.pipeline) {
        for (const auto& [frame, memory] : orders)
            results.push_back(result_of(run_stages(chain_, runners_, frame, frame_, *memory, extras), frame));
        return results;
    }
    const Program& program = chain_.programs[0];
    std::vector<Shot> shots;
    for (const auto& [frame, memory] : orders)
        shots.push_back({frame, place(frame, program.recipe.input.value()), memory, extras.input ? memory : nullptr});
    while (results.size() < shots.size()) {
        const std::span<const Shot> rest = std::span(shots).subspan(results.size());
        if (program.is_tiled()) {
            results.push_back(
                result_of(run_tiles(runners_[0], rest[0], program.recipe.output.mask, extras.profile), rest[0].frame));
            continue;
        }
        for (Outcome& outcome : runners_[0].run_some(rest, {extras.profile, {}}))
            results.push_back(result_of(std::move(outcome), shots[results.size()].frame));
    }
    return results;
} catch (...) {
    settle_after_error();
    throw;
}

ResultBlock Lane::run(const Order& strip, const WebBlock& web) try {
    if (chain_.pipeline || !chain_.programs[0].why_no_web().empty())
        fail(SCONCE_ERROR_RECIPE, chain_.opened().why_no_web);
    return result_of(run_strip(runners_[0], {strip.frame, {}, strip.memory}, web), strip.frame);
} catch (...) {
    settle_after_error();
    throw;
}

ResultBlock Lane::run(const Tensors& inputs, const HostMemory& memory) try {
    if (chain_.pipeline)
        fail(SCONCE_ERROR_UNSUPPORTED, chain_.name, " is a pipeline, which takes frames and not tensors");
    ResultBlock result = runners_[0].run(inputs, memory);
    result.task = SCONCE_TASK_RAW;
    return result;
} catch (...) {
    settle_after_error();
    throw;
}

}  // namespace sconce
