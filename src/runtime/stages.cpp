#include "runtime/stages.hpp"

#include <chrono>

#include "preprocess/fit.hpp"
#include "runtime/nesting.hpp"
#include "runtime/tiles.hpp"
#include "task/canvas.hpp"

namespace sconce {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The crop's own image, as if it lay in a grey frame.
Frame stand_in(const Crop& crop, const Frame& frame) {
    const sconce_rect& area = crop.area;
    Frame grey{&pixel_format(SCONCE_PIXEL_MONO8), frame.width, frame.height, area, false, {}, 0, frame.tag};
    grey.planes[0] = {reinterpret_cast<const std::byte*>(crop.levels.data()), area.width, area.width, area.height};
    return grey;
}

/// Where crops overlap, the first that found something there keeps it.
void paste_findings(const Painting& part, std::span<std::byte> mask, std::uint32_t width) {
    with_id_type(part.bytes_per_pixel, [&]<class Id>(Id) {
        const auto nothing = static_cast<Id>(std::max(part.background, 0));
        for (std::size_t y = 0; y < part.canvas.height; ++y) {
            const Id* from = reinterpret_cast<const Id*>(part.mask) + y * part.canvas.width;
            Id* to = reinterpret_cast<Id*>(mask.data()) + (part.canvas.y + y) * width + part.canvas.x;
            for (std::size_t x = 0; x < part.canvas.width; ++x) to[x] = to[x] == nothing ? from[x] : to[x];
        }
    });
}

class PipelineExecutor {
public:
    PipelineExecutor(const Chain& chain, const Frame& frame, const HostMemory& memory, Extras extras)
        : chain_(chain),
          stages_(chain.pipeline->stages),
          frame_(frame),
          memory_(memory),
          extras_(extras),
          crops_(stages_.size()) {
        for (const Stage& stage : stages_) whole_.stages.push_back({stage.name, {}, {}});
    }

    Outcome run(std::deque<Runner>& runners, Scratch& scratch) {
        const Clock::time_point start = Clock::now();
        // An image that needs tiles may not fit on the device, so there each tile and crop goes up by itself.
        on_device_ = std::none_of(chain_.programs.begin(), chain_.programs.end(), std::mem_fn(&Program::is_tiled));
        if (on_device_) upload_frame(runners[0].stream(), scratch);
        for (const std::size_t stage : chain_.pipeline->order)
            chain_.in_stage(stage, [&] { run_stage(stage, runners[stage]); });
        for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
            if (!whole_.stages[stage].mask) continue;
            const Recipe& recipe = chain_.programs[stage].recipe;
            whole_.mask = whole_.stages[stage].mask;
            whole_.background = recipe.output.background;
        }
        nest(chain_, crops_, whole_);
        Timings& time = whole_.timings;
        time.postprocess =
            std::max(time.postprocess, milliseconds_since(start) - time.upload - time.preprocess - time.network);
        return std::move(whole_);
    }

private:
    void upload_frame(Stream& stream, Scratch& scratch) {
        const TraceRange range("sconce upload");
        const Clock::time_point start = Clock::now();
        frame_ = upload(stream, frame_, scratch);
        stream.wait();
        whole_.timings.upload = milliseconds_since(start);
    }

    bool is_mask_taken(std::size_t source) const {
        return std::any_of(stages_.begin(), stages_.end(), [source](const Stage& stage) {
            return stage.from == source && (stage.take == Take::mask || (stage.take == Take::regions && stage.as_mask));
        });
    }

    void run_stage(std::size_t index, Runner& runner) {
        const Stage& stage = stages_[index];
        const Program& program = runner.program();
        std::vector<Crop>& crops = crops_[index];
        if (stage.take == Take::frame) {
            crops.emplace_back().area = frame_.roi;
        } else {
            crops = cut_crops(stage, crops_[stage.from], frame_.roi, kept_);
        }
        const TaskKind task = program.recipe.task;
        const bool paints = task == TaskKind::segment || task == TaskKind::anomaly;
        // The frame's own mask goes to the host as it is. Those of crops are pasted together, and then make room.
        const HostMemory& memory = !paints ? kept_.memory() : (stage.take == Take::frame ? memory_ : passing_.memory());
        mask_ = {};
        for (std::size_t done = 0; done < crops.size(); passing_.rewind()) {
            const std::span<Crop> next =
                std::span(crops).subspan(done, std::min<std::size_t>(program.settings.batch, crops.size() - done));
            std::vector<Outcome> outcomes = run_some(index, runner, next, done, memory);
            add_costs(whole_, outcomes[0]);
            for (Outcome& outcome : outcomes) {
                crops[done].found = std::move(outcome);
                keep_mask(index, crops[done++]);
            }
        }
        if (crops.empty() && paints && program.has_maps && program.recipe.output.mask)
            lease_mask(index, program.recipe.output.background > UINT8_MAX ? 2 : 1);
    }

    /// `first` is the place of the first of these crops among the stage's.
    std::vector<Outcome> run_some(std::size_t index, Runner& runner, std::span<Crop> crops, std::size_t first,
                                  const HostMemory& memory) {
        const Stage& stage = stages_[index];
        const Program& program = runner.program();
        const Wishes wishes{extras_.profile, chain_.outputs_taken[index]};
        if (stage.take == Take::tensor) {
            KeptOutput& given = crops_[stage.from][first].found.outputs.at(chain_.output_place[index]);
            const std::shared_ptr<void> borrowed(std::shared_ptr<void>(), given.values.data());
            return {runner.run({{"", Type::float32, given.shape, dense_strides(given.shape), borrowed}},
                               crops[0].placement, memory, wishes)};
        }
        std::vector<Shot> shots;
        for (Crop& crop : crops) {
            const Frame image = crop.levels.empty() ? cut_out(frame_, crop.area) : stand_in(crop, frame_);
            crop.placement = place(image, *program.recipe.input);
            if (stage.take != Take::frame) crop.placement.canvas = crop.area;
            const bool keeps_input = extras_.input && !whole_.input && shots.empty();
            shots.push_back(
                {image, crop.placement, &memory, keeps_input ? &memory_ : nullptr, on_device_ && crop.levels.empty()});
        }
        if (!program.is_tiled()) return runner.run_some(shots, wishes);
        const bool with_mask = program.recipe.output.mask || is_mask_taken(index);
        return {run_tiles(runner, shots[0], with_mask, extras_.profile, &tiles_)};
    }

    void lease_mask(std::size_t index, std::uint32_t bytes_per_pixel) {
        const HostBuffer host = memory_(std::uint64_t{frame_.width} * frame_.height * bytes_per_pixel, Purpose::output);
        mask_ = host.bytes;
        fill_with_background(mask_, bytes_per_pixel, chain_.programs[index].recipe.output.background);
        whole_.stages[index].mask = {frame_.width, frame_.height, bytes_per_pixel, host.span};
    }

    void keep_mask(std::size_t index, Crop& crop) {
        crop.levels = std::vector<std::uint8_t>();
        if (!crop.found.painting) return;
        Painting& painting = *crop.found.painting;
        const bool wanted = chain_.programs[index].recipe.output.mask;
        if (stages_[index].take == Take::frame) {
            if (wanted) whole_.stages[index].mask = crop.found.mask;
            if (wanted && crop.found.heat_map) whole_.heat_map = crop.found.heat_map;
            return;
        }
        if (wanted && mask_.empty()) lease_mask(index, painting.bytes_per_pixel);
        if (wanted) paste_findings(painting, mask_, frame_.width);
        if (!is_mask_taken(index)) return;
        for (Painting& kept : painting.layers.empty() ? std::span(&painting, 1) : std::span(painting.layers)) {
            const std::size_t bytes = std::size_t{kept.canvas.width} * kept.canvas.height * kept.bytes_per_pixel;
            kept.mask = crop.masks.emplace_back(kept.mask, kept.mask + bytes).data();
        }
    }

    const Chain& chain_;
    const std::vector<Stage>& stages_;
    Frame frame_;
    bool on_device_ = false;
    const HostMemory& memory_;
    Extras extras_;
    Arena kept_{memory_, Purpose::output}, passing_{memory_, Purpose::scratch};
    Arena tiles_{memory_, Purpose::scratch};  ///< All tiled stages and crops take turns with it.
    std::vector<std::vector<Crop>> crops_;
    std::span<std::byte> mask_;  ///< That of the stage that is running.
    Outcome whole_;
};

}  // namespace

Outcome run_stages(const Chain& chain, std::deque<Runner>& runners, const Frame& frame, Scratch& on_device,
                   const HostMemory& memory, Extras extras) {
    return PipelineExecutor(chain, frame, memory, extras).run(runners, on_device);
}

}  // namespace sconce
