#include "serve/lane.hpp"

#include "pipeline/pipeline_executor.hpp"
#include "preprocess/fit.hpp"
#include "tiling/tiles.hpp"

namespace sconce {

Lane::Lane(const Pipeline& pipeline, std::unique_ptr<Stream> stream) : pipeline_(pipeline), stream_(std::move(stream)) {
    for (const LoadedModel& model : pipeline.models) runners_.emplace_back(model, *stream_);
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
    stream_->clear(keep_warm_.reserve(*stream_, bytes), bytes);
    stream_->wait();
}

ResultBlock Lane::result_of(Outcome&& outcome, const Frame& frame) const {
    const Recipe& recipe = pipeline_.models[0].recipe;
    ResultBlock result = std::move(outcome);
    result.task = pipeline_.recipe ? SCONCE_TASK_PIPELINE : recipe.task.id;
    result.width = frame.width;
    result.height = frame.height;
    result.tag = frame.tag;
    if (!pipeline_.recipe && !recipe.output.mask) {
        result.mask.reset();
        result.heat_map.reset();
    }
    return result;
}

std::vector<ResultBlock> Lane::run(std::span<const FrameRequest> requests, Extras extras) try {
    if (!pipeline_.takes_reference() &&
        std::ranges::any_of(requests, [](const FrameRequest& request) { return request.frame.reference != nullptr; }))
        fail(SCONCE_ERROR_FRAME, "the frame has a reference image, but ", pipeline_.name,
             R"( has no "reference" in its recipe's input)");
    std::vector<ResultBlock> results;
    if (pipeline_.recipe) {
        for (const auto& [frame, memory, staging] : requests)
            results.push_back(result_of(run_stages(pipeline_, runners_, frame, frame_, *memory, extras), frame));
        return results;
    }
    const LoadedModel& model = pipeline_.models[0];
    std::vector<InputView> views;
    for (const auto& [frame, memory, staging] : requests)
        views.push_back({.frame = frame,
                         .placement = place(frame, model.recipe.input.value()),
                         .memory = memory,
                         .input_memory = extras.input ? memory : nullptr,
                         .staging = staging});
    while (results.size() < views.size()) {
        const std::span<const InputView> rest = std::span(views).subspan(results.size());
        if (model.is_tiled()) {
            results.push_back(
                result_of(run_tiles(runners_[0], rest[0], model.recipe.output.mask, extras.profile), rest[0].frame));
            continue;
        }
        for (Outcome& outcome : runners_[0].run_some(rest, {extras.profile, {}}))
            results.push_back(result_of(std::move(outcome), views[results.size()].frame));
    }
    return results;
} catch (...) {
    settle_after_error();
    throw;
}

ResultBlock Lane::run(const FrameRequest& strip, const WebBlock& web) try {
    if (pipeline_.recipe || !pipeline_.models[0].why_no_web().empty())
        fail(SCONCE_ERROR_RECIPE, pipeline_.why_no_web());
    return result_of(run_strip(runners_[0], {strip.frame, {}, strip.memory}, web), strip.frame);
} catch (...) {
    settle_after_error();
    throw;
}

ResultBlock Lane::run(const Tensors& inputs, const HostMemory& memory) try {
    if (pipeline_.recipe)
        fail(SCONCE_ERROR_UNSUPPORTED, pipeline_.name, " is a pipeline, which takes frames and not tensors");
    ResultBlock result = runners_[0].run(inputs, memory);
    result.task = SCONCE_TASK_RAW;
    return result;
} catch (...) {
    settle_after_error();
    throw;
}

}  // namespace sconce
