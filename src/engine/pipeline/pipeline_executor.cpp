#include "pipeline/pipeline_executor.hpp"

#include <chrono>

#include "pipeline/nesting.hpp"
#include "preprocess/fit.hpp"
#include "task/planes.hpp"
#include "tiling/tiles.hpp"

namespace sconce {
namespace {

/// The stream's marks around the frame's upload. Runners use lower ones.
constexpr std::size_t upload_started = 8, upload_ended = 9;

/// The most that a frame for tiles may take of the device, and again all tensors that wait for later stages.
std::uint64_t room_to_keep(const Settings& settings) {
    constexpr std::uint64_t most = 64'000'000;
    return settings.memory_limit == 0 ? most : std::min(most, settings.memory_limit / 16);
}

/// The crop's own image, as if it lay in a grey frame.
Frame stand_in(const Crop& crop, const Frame& frame) {
    const sconce_rect& area = crop.area;
    const sconce_rect whole = crop.upright ? crop.upright->whole() : sconce_rect{0, 0, frame.width, frame.height};
    Frame grey{&pixel_format(SCONCE_PIXEL_MONO8), whole.width, whole.height, area, false, {}, 0, frame.tag};
    const void* levels = crop.levels_on_device ? crop.levels_on_device.get() : crop.levels.data();
    grey.planes[0] = {static_cast<const std::byte*>(levels), area.width, area.width, area.height};
    return grey;
}

/// Where crops overlap, the first that found something there keeps it.
void paste_mask(const Crop& crop, const MaskView& part, std::span<std::byte> mask, std::uint32_t width) {
    with_id_type(part.bytes_per_pixel, [&]<class Id>(Id) {
        for_each_pixel(crop, part.canvas, width,
                       [from = reinterpret_cast<const Id*>(part.mask), to = reinterpret_cast<Id*>(mask.data()),
                        nothing = static_cast<Id>(std::max(part.background, 0))](std::size_t at, std::size_t own) {
                           to[at] = to[at] == nothing ? from[own] : to[at];
                       });
    });
}

/// Where crops overlap, each channel has the larger value.
void paste_probabilities(const Crop& crop, const MaskView& part, float* planes, const Frame& frame) {
    for (std::size_t channel = 0; channel < part.channels; ++channel) {
        const float* from = part.probabilities + channel * part.canvas.height * part.canvas.width;
        float* to = planes + channel * frame.height * frame.width;
        for_each_pixel(crop, part.canvas, frame.width,
                       [=](std::size_t at, std::size_t own) { to[at] = std::max(to[at], from[own]); });
    }
}

class PipelineExecutor {
public:
    PipelineExecutor(const Pipeline& pipeline, const Frame& frame, const HostMemory& memory, Extras extras)
        : pipeline_(pipeline),
          stages_(pipeline.recipe->stages),
          frame_(frame),
          memory_(memory),
          extras_(extras),
          crops_(stages_.size()),
          probabilities_(stages_.size()) {
        for (const Stage& stage : stages_) whole_.stages.push_back({stage.name, {}, {}});
    }

    Outcome run(std::deque<Runner>& runners, Scratch& scratch) {
        const auto start = std::chrono::steady_clock::now();
        Stream& stream = runners[0].stream();
        // An image that needs tiles may not fit on the device, and then each tile and crop goes up by itself.
        const std::uint64_t bytes =
            frame_.planes[0].packed_bytes() * frame_.format->planes() * (frame_.reference ? 2 : 1);
        on_device_ = bytes <= room_to_keep(pipeline_.settings) ||
                     std::ranges::none_of(pipeline_.models, std::mem_fn(&LoadedModel::is_tiled));
        if (on_device_) upload_frame(stream, scratch);
        for (const std::size_t stage : pipeline_.recipe->order)
            pipeline_.in_stage(stage, [&] { run_stage(stage, runners[stage]); });
        for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
            for (Crop& crop : crops_[stage]) {
                if (crop.upright) crop.upright->move_to_frame(crop.found, kept_);
            }
            if (probabilities_[stage]) whole_.probabilities = probabilities_[stage];
            if (!whole_.stages[stage].mask) continue;
            whole_.mask = whole_.stages[stage].mask;
            whole_.background = pipeline_.models[stage].recipe.output.background;
        }
        nest(pipeline_, crops_, whole_);
        // Every stage that ran has waited for the stream.
        if (on_device_) whole_.timings.upload += stream.milliseconds(upload_started, upload_ended);
        charge_rest_to_postprocess(whole_.timings, start);
        return std::move(whole_);
    }

private:
    void upload_frame(Stream& stream, Scratch& scratch) {
        const TraceRange range("sconce upload");
        stream.mark(upload_started);
        frame_ = upload(stream, frame_, scratch);
        stream.mark(upload_ended);
    }

    bool is_mask_taken(std::size_t source) const {
        return std::any_of(stages_.begin(), stages_.end(), [source](const Stage& stage) {
            return stage.from == source && (stage.take == Take::mask || (stage.take == Take::regions && stage.as_mask));
        });
    }

    void run_stage(std::size_t index, Runner& runner) {
        const Stage& stage = stages_[index];
        const LoadedModel& model = runner.model();
        std::vector<Crop>& crops = crops_[index];
        if (stage.take == Take::frame) {
            crops.emplace_back().area = frame_.roi;
        } else {
            crops = cut_crops(stage, crops_[stage.from], frame_.roi, kept_);
        }
        const bool paints = model.recipe.task.has(gives::mask);
        // The frame's own mask goes to the host as it is. Those of crops are pasted together, and then make room.
        const HostMemory& memory = !paints ? kept_.memory() : (stage.take == Take::frame ? memory_ : passing_.memory());
        mask_ = {};
        planes_ = nullptr;
        for (std::size_t done = 0; done < crops.size(); passing_.rewind()) {
            const std::span<Crop> next =
                std::span(crops).subspan(done, std::min<std::size_t>(model.settings.batch, crops.size() - done));
            std::vector<Outcome> outcomes = run_some(index, runner, next, done, memory);
            add_costs(whole_, outcomes[0]);
            for (Outcome& outcome : outcomes) {
                crops[done].found = std::move(outcome);
                keep_outputs(crops[done]);
                keep_mask(index, crops[done++]);
            }
        }
        if (crops.empty() && paints && model.has_maps && model.recipe.output.mask)
            lease_mask(index, model.recipe.output.background > UINT8_MAX ? 2 : 1);
        if (crops.empty() && model.recipe.output.probabilities) lease_probabilities(index, item_facts(model).channels);
    }

    /// `first` is the place of the first of these crops among the stage's.
    std::vector<Outcome> run_some(std::size_t index, Runner& runner, std::span<Crop> crops, std::size_t first,
                                  const HostMemory& memory) {
        const Stage& stage = stages_[index];
        const LoadedModel& model = runner.model();
        const RunOptions run_options{extras_.profile, pipeline_.outputs_taken[index]};
        if (stage.take == Take::tensor) {
            const Crop& source = crops_[stage.from][first];
            return {runner.run({source.found.outputs.at(pipeline_.output_place[index])}, !source.outputs_on_host,
                               crops[0].placement, memory, run_options)};
        }
        std::vector<InputView> views;
        for (Crop& crop : crops) {
            const Frame image = image_of(crop, runner);
            crop.placement = place(image, *model.recipe.input);
            if (stage.take != Take::frame) crop.placement.canvas = crop.area;
            const bool keeps_input = extras_.input && !whole_.input && views.empty();
            const bool on_device = crop.levels_on_device || (crop.levels.empty() && (on_device_ || crop.upright));
            views.push_back({image, crop.placement, &memory, keeps_input ? &memory_ : nullptr, on_device});
        }
        if (!model.is_tiled()) return runner.run_some(views, run_options);
        const bool with_mask = model.recipe.output.mask || is_mask_taken(index) || model.recipe.output.probabilities;
        return {run_tiles(runner, views[0], with_mask, extras_.profile, &tiles_)};
    }

    Frame image_of(Crop& crop, Runner& runner) const {
        if (!crop.levels.empty() || crop.levels_on_device) return stand_in(crop, frame_);
        if (!crop.upright) return cut_out(frame_, crop.area);
        return crop.upright->cut(frame_, on_device_, crop.area, runner.model().recipe.input->video_range,
                                 runner.stream(), crop.upright_pixels);
    }

    void lease_probabilities(std::size_t index, std::uint32_t channels) {
        if (channels == 0) return;
        const FloatPlanes planes("probabilities", {channels, frame_.height, frame_.width}, memory_);
        planes_ = planes.values;
        probabilities_[index] = planes.block;
    }

    void lease_mask(std::size_t index, std::uint32_t bytes_per_pixel) {
        const HostBuffer host = memory_(std::uint64_t{frame_.width} * frame_.height * bytes_per_pixel, Purpose::output);
        mask_ = host.bytes;
        fill_with_background(mask_, bytes_per_pixel, pipeline_.models[index].recipe.output.background);
        whole_.stages[index].mask = {frame_.width, frame_.height, bytes_per_pixel, host.span};
    }

    void keep_outputs(Crop& crop) {
        for (const Tensor& output : crop.found.outputs) kept_bytes_ += dense_bytes(output.type, output.shape);
        if (kept_bytes_ <= room_to_keep(pipeline_.settings)) return;
        crop.outputs_on_host = true;
        for (Tensor& output : crop.found.outputs) {
            const auto values = std::make_shared<std::vector<float>>(std::move(read_values({output}).at(0)));
            output.data = {values, values->data()};
        }
    }

    void keep_mask(std::size_t index, Crop& crop) {
        crop.levels = std::vector<std::uint8_t>();
        crop.levels_on_device.reset();
        crop.upright_pixels.reset();
        if (!crop.found.mask_view) return;
        MaskView& mask_view = *crop.found.mask_view;
        // The next crop or tile takes its place there.
        if (stages_[index].take != Take::frame || pipeline_.models[index].is_tiled()) mask_view.on_device = nullptr;
        const bool wanted = pipeline_.models[index].recipe.output.mask;
        if (stages_[index].take == Take::frame) {
            probabilities_[index] = crop.found.probabilities;
            if (wanted) whole_.stages[index].mask = crop.found.mask;
            if (wanted && crop.found.heat_map) whole_.heat_map = crop.found.heat_map;
            return;
        }
        if (wanted && mask_.empty()) lease_mask(index, mask_view.bytes_per_pixel);
        if (wanted) paste_mask(crop, mask_view, mask_, frame_.width);
        if (planes_ == nullptr) lease_probabilities(index, mask_view.channels);
        paste_probabilities(crop, mask_view, planes_, frame_);
        if (!is_mask_taken(index)) return;
        for (MaskView& kept : mask_view.layers.empty() ? std::span(&mask_view, 1) : std::span(mask_view.layers)) {
            const std::size_t bytes = std::size_t{kept.canvas.width} * kept.canvas.height * kept.bytes_per_pixel;
            kept.mask = crop.masks.emplace_back(kept.mask, kept.mask + bytes).data();
        }
    }

    const Pipeline& pipeline_;
    const std::vector<Stage>& stages_;
    Frame frame_;
    bool on_device_ = false;
    std::uint64_t kept_bytes_ = 0;  ///< Of the outputs that later stages take.
    const HostMemory& memory_;
    Extras extras_;
    Arena kept_{memory_, Purpose::output}, passing_{memory_, Purpose::scratch};
    Arena tiles_{memory_, Purpose::scratch};  ///< All tiled stages and crops take turns with it.
    std::vector<std::vector<Crop>> crops_;
    std::vector<std::optional<TensorBlock>> probabilities_;

    /// The mask and the probabilities of the stage that is running.
    std::span<std::byte> mask_;
    float* planes_ = nullptr;

    Outcome whole_;
};

}  // namespace

Outcome run_stages(const Pipeline& pipeline, std::deque<Runner>& runners, const Frame& frame, Scratch& on_device,
                   const HostMemory& memory, Extras extras) {
    return PipelineExecutor(pipeline, frame, memory, extras).run(runners, on_device);
}

}  // namespace sconce
