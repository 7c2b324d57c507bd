#include "runtime/tiles.hpp"

#include <chrono>

#include "base/wire.hpp"
#include "preprocess/fit.hpp"
#include "runtime/arena.hpp"
#include "runtime/tile_grid.hpp"
#include "task/stitcher.hpp"

namespace sconce {
namespace {

std::uint32_t word(std::int64_t value) { return static_cast<std::uint32_t>(value); }

class Tiling {
public:
    /// `first_row` is the number of the frame's top row in its web.
    Tiling(Runner& runner, const Shot& image, std::int64_t first_row)
        : runner_(runner),
          image_(image),
          input_(*runner.program().recipe.input),
          first_row_(first_row),
          rows_(input_.height, input_.overlap, input_.stride),
          stitcher_(runner.program().recipe, image.frame.roi, first_row) {}

    Stitcher& stitcher() { return stitcher_; }
    const TileGrid& rows() const { return rows_; }

    /// Runs the tiles that lie in the first `height` rows.
    Outcome run(std::int64_t height, bool ended, bool profile) {
        const auto start = std::chrono::steady_clock::now();
        columns_ = TileGrid(input_.width, input_.overlap, input_.stride).advance(image_.frame.roi.width, true);
        bands_ = rows_.advance(height, ended);
        const std::size_t tiles = columns_.size() * bands_.size();
        Outcome whole;
        Arena arena(*image_.memory, Purpose::scratch);
        for (std::size_t next = 0; next < tiles; arena.rewind()) {
            std::vector<Shot> shots;
            while (shots.size() < std::min<std::size_t>(runner_.program().settings.batch, tiles - next))
                shots.push_back(shot_of(next + shots.size(), arena));
            std::vector<Outcome> outcomes = runner_.run_some(shots, {profile, {}});
            add_costs(whole, outcomes[0]);
            for (std::size_t i = 0; i < outcomes.size(); ++i, ++next) {
                stitcher_.add(outcomes[i], shots[i].placement, [&](const Span& span) { return arena.bytes_of(span); });
                if ((next + 1) % columns_.size() == 0)
                    stitcher_.end_band(shots[i].placement, ended && next + 1 == tiles);
            }
        }
        stitcher_.finish(whole, runner_.program().has_maps);
        const std::chrono::duration<double, std::milli> all = std::chrono::steady_clock::now() - start;
        Timings& time = whole.timings;
        time.postprocess = std::max(time.postprocess, all.count() - time.upload - time.preprocess - time.network);
        return whole;
    }

    void fields(auto& io) { io(rows_, stitcher_); }

private:
    Shot shot_of(std::size_t tile, const Arena& arena) const {
        const TileSpan& x = columns_[tile % columns_.size()];
        const TileSpan& y = bands_[tile / columns_.size()];
        const std::int64_t left = image_.frame.roi.x;
        const std::int64_t top = image_.frame.roi.y - first_row_;
        const Frame frame = cut_out(
            image_.frame, {word(left + x.begin), word(top + y.begin), word(x.end - x.begin), word(y.end - y.begin)});
        Shot shot{
            frame, place(frame, input_), &arena.memory(), tile == 0 ? image_.input_memory : nullptr, image_.on_device,
            true};
        shot.placement.canvas = {word(left + x.keep_begin), word(top + y.keep_begin), word(x.keep_end - x.keep_begin),
                                 word(y.keep_end - y.keep_begin)};
        return shot;
    }

    Runner& runner_;
    const Shot& image_;
    const InputRecipe& input_;
    std::int64_t first_row_;
    TileGrid rows_;
    Stitcher stitcher_;
    std::vector<TileSpan> columns_, bands_;
};

/// What must not change while a web runs. The weights may.
std::string kind_of_web(const Recipe& recipe) {
    const InputRecipe& input = *recipe.input;
    return wire::pack(recipe.task, input.width, input.height, input.overlap, input.stride, recipe.output.regions,
                      recipe.output.background, recipe.labels);
}

}  // namespace

Outcome run_tiles(Runner& runner, const Shot& shot, bool with_mask, bool profile) {
    Tiling tiling(runner, shot, 0);
    tiling.stitcher().keep_masks(*shot.memory, with_mask ? std::optional(shot.placement.canvas) : std::nullopt);
    return tiling.run(shot.frame.roi.height, true, profile);
}

Outcome run_strip(Runner& runner, const Shot& shot, const WebBlock& web) {
    const std::string kind = kind_of_web(runner.program().recipe);
    const auto top = static_cast<std::int64_t>(web.top);
    Tiling tiling(runner, shot, top);
    if (!web.state.empty()) {
        wire::Reader state(web.state);
        if (state.read<std::string>() != kind) {
            fail(SCONCE_ERROR_RECIPE,
                 "the model was swapped for one with other tiles, labels or task than this web began with. Flush a web "
                 "before such a swap, or open a new one");
        }
        state(tiling);
    }
    // A Bayer pixel's colour comes from two rows either way, and the rows that are kept must start on the same phase.
    const std::int64_t reach = shot.frame.format->arrangement == Arrangement::bayer ? 2 : 0;
    Outcome outcome = tiling.run(top + shot.frame.height - (web.last ? 0 : reach), web.last, false);
    const std::int64_t needed = std::max<std::int64_t>(tiling.rows().needed_from() - reach, 0) / 2 * 2;
    outcome.web = WebBlock{
        .top = static_cast<std::uint64_t>(needed), .last = web.last, .state = web.last ? "" : wire::pack(kind, tiling)};
    return outcome;
}

}  // namespace sconce
