#include "tiling/tiles.hpp"

#include "execute/host_link.hpp"
#include "preprocess/fit.hpp"
#include "protocol/wire.hpp"
#include "tiling/stitcher.hpp"
#include "tiling/tile_edges.hpp"
#include "tiling/tile_grid.hpp"

namespace sconce {
namespace {

std::uint32_t word(std::int64_t value) { return static_cast<std::uint32_t>(value); }

/// The tiles that are to run along one axis, and where their cells lie in the image.
class TileAxis {
public:
    /// `start` is the frame's pixel at which the axis starts.
    TileAxis(const LoadedModel& model, std::size_t axis, std::int64_t start)
        : model_(model),
          axis_(axis),
          start_(start),
          cell_(model.tiles.cell[axis]),
          border_(border_of(model.recipe, axis)) {}

    /// Those of `grid` in the first `length` pixels.
    void advance(Stream& stream, TileGrid& grid, std::int64_t length, bool ended) {
        const auto side = static_cast<int>(grid.tile);
        plan_ = ended ? plan_axis(model_, stream, axis_, length) : AxisPlan{side, side, 0};
        // A web's earlier tiles could not allow for its length.
        const bool is_whole = ended && grid.kept == 0;
        if (plan_.side != side && !is_whole) plan_ = {side, side, 0};
        if (plan_.side != side) grid = TileGrid(plan_.side, model_.recipe.input->overlap, grid.stride);
        spans = grid.advance(length, ended);
        ended_ = ended;
        const std::int64_t covered = length - border_[0] - border_[1];
        const std::int64_t cells = is_whole ? spans.back().begin / cell_ + plan_.last_cells : 0;
        if (is_whole && plan_.last_cells > 0 && cells * cell_ != covered)
            stretch_ = static_cast<float>(static_cast<double>(cells) / static_cast<double>(covered));
    }

    std::uint32_t pixel(std::int64_t place) const { return word(start_ + place); }
    int input(std::size_t tile) const { return is_last(tile) ? plan_.last : plan_.side; }

    /// An untiled run spreads its cells evenly over the image, even if they do not divide it.
    CellGrid cells(std::size_t tile) const {
        if (!model_.tiles.has_grid()) return {};
        const std::int64_t begin = spans[tile].begin;
        const std::int64_t cells_before = begin / cell_;
        if (stretch_ > 0) return {static_cast<int>(start_ + border_[0]), stretch_, -static_cast<float>(cells_before)};
        return {static_cast<int>(start_ + begin + border_[0]), 1 / static_cast<float>(cell_), 0};
    }

    /// The first of a tile's `count` cells that it keeps, and the one after the last.
    std::array<std::int64_t, 2> kept_cells(std::size_t tile, std::int64_t count) const {
        const TileSpan& span = spans[tile];
        const std::int64_t first =
            std::clamp<std::int64_t>((span.keep_begin - span.begin - border_[0]) / cell_, 0, count - 1);
        if (is_last(tile) && plan_.last_cells > 0) return {first, count};
        return {first, std::clamp((span.keep_end - span.begin - border_[0] + cell_ - 1) / cell_, first + 1, count)};
    }

    bool has_a_cell_for_each_pixel() const { return cell_ == 1 && stretch_ == 0; }

    std::vector<TileSpan> spans;

private:
    bool is_last(std::size_t tile) const { return ended_ && tile + 1 == spans.size(); }

    const LoadedModel& model_;
    std::size_t axis_;
    std::int64_t start_;
    int cell_;
    std::array<int, 2> border_;
    AxisPlan plan_;
    bool ended_ = false;
    float stretch_ = 0;  ///< Cells for each pixel, if that is not one for each `cell_`.
};

class Tiling {
public:
    /// `top` is the number of the frame's top row in its web.
    Tiling(Runner& runner, const InputView& image, std::int64_t top)
        : runner_(runner),
          model_(runner.model()),
          image_(image),
          input_(*model_.recipe.input),
          rows_(input_.height, input_.overlap, input_.stride),
          across_(model_, 0, image.frame.roi.x),
          down_(model_, 1, image.frame.roi.y - top),
          stitcher_(model_.recipe, image.frame.roi) {}

    Stitcher& stitcher() { return stitcher_; }
    TileGrid& rows() { return rows_; }

    /// Runs the tiles that lie in the first `height` rows.
    Outcome run(std::int64_t height, bool ended, bool profile, Arena& arena) {
        const auto start = std::chrono::steady_clock::now();
        TileGrid columns(input_.width, input_.overlap, input_.stride);
        across_.advance(runner_.stream(), columns, image_.frame.roi.width, true);
        down_.advance(runner_.stream(), rows_, height, ended);
        const std::size_t tiles = across_.spans.size() * down_.spans.size();
        const std::optional<std::size_t>& peak = model_.tiles.peak_output;
        const bool reads_map = peak && !(across_.has_a_cell_for_each_pixel() && down_.has_a_cell_for_each_pixel());
        const RunOptions run_options{profile, reads_map ? std::span(&*peak, 1) : std::span<const std::size_t>()};
        Outcome whole;
        for (std::size_t next = 0; next < tiles;) {
            arena.rewind();
            std::vector<InputView> views;
            while (views.size() < std::min<std::size_t>(model_.settings.batch, tiles - next))
                views.push_back(view_of(next + views.size(), arena));
            std::vector<Outcome> outcomes = runner_.run_some(views, run_options);
            add_costs(whole, outcomes[0]);
            for (std::size_t i = 0; i < outcomes.size(); ++i, ++next) {
                if (peak)
                    outcomes[i].anomaly_score =
                        reads_map ? peak_of_cells(next, outcomes[i].outputs.at(0)) : peak_of(*outcomes[i].mask_view);
                stitcher_.add(outcomes[i], views[i].placement, [&](const Span& span) { return arena.bytes_of(span); });
                if ((next + 1) % across_.spans.size() == 0)
                    stitcher_.end_band(views[i].placement, ended && next + 1 == tiles);
            }
        }
        stitcher_.finish(whole, model_.has_maps);
        charge_rest_to_postprocess(whole.timings, start);
        return whole;
    }

    void fields(auto& io) { io(rows_, stitcher_); }

private:
    InputView view_of(std::size_t tile, const Arena& arena) const {
        const std::size_t column = tile % across_.spans.size();
        const std::size_t row = tile / across_.spans.size();
        const TileSpan& x = across_.spans[column];
        const TileSpan& y = down_.spans[row];
        const Frame frame = cut_out(
            image_.frame, {across_.pixel(x.begin), down_.pixel(y.begin), word(x.end - x.begin), word(y.end - y.begin)});
        InputView view{
            frame, place(frame, input_), &arena.memory(), tile == 0 ? image_.input_memory : nullptr, image_.on_device,
            true};
        Placement& placement = view.placement;
        placement.x.input = across_.input(column);
        placement.y.input = down_.input(row);
        placement.canvas = {across_.pixel(x.keep_begin), down_.pixel(y.keep_begin), word(x.keep_end - x.keep_begin),
                            word(y.keep_end - y.keep_begin)};
        placement.cell_columns = across_.cells(column);
        placement.cell_rows = down_.cells(row);
        return view;
    }

    // A tile's own peak may lie in its margin, where the tile's edge has made it.
    static float peak_of(const MaskView& kept) {
        float peak = -INFINITY;
        for (std::size_t y = kept.seen.y; y < kept.seen.y + kept.seen.height; ++y) {
            for (const float heat : std::span(kept.heat + y * kept.canvas.width + kept.seen.x, kept.seen.width))
                peak = std::max(peak, heat);
        }
        return peak;
    }

    float peak_of_cells(std::size_t tile, const Tensor& map) const {
        const std::vector<float> cells = read_values({map}).at(0);
        const std::int64_t width = map.shape.back();
        const auto [left, right] = across_.kept_cells(tile % across_.spans.size(), width);
        const auto [top, bottom] = down_.kept_cells(tile / across_.spans.size(), std::ssize(cells) / width);
        float peak = -INFINITY;
        for (std::int64_t y = top; y < bottom; ++y)
            peak =
                std::max(peak, *std::max_element(cells.begin() + y * width + left, cells.begin() + y * width + right));
        return peak;
    }

    Runner& runner_;
    const LoadedModel& model_;
    const InputView& image_;
    const InputRecipe& input_;
    TileGrid rows_;
    TileAxis across_, down_;
    Stitcher stitcher_;
};

/// What a web remembers of the model that its last strip was pushed to.
struct WebSetting {
    std::string kind;                     ///< What must not change while a web runs.
    std::string grid;                     ///< The overlap and the stride, which may be measured anew for other weights.
    std::string model;                    ///< Its hash and its recipe's.
    std::int64_t pushed = 0;              ///< The rows so far,
    std::int64_t pushed_before_swap = 0;  ///< and when the model last changed.
    void fields(auto& io) { io(kind, grid, model, pushed, pushed_before_swap); }
};

WebSetting setting_of(const LoadedModel& model) {
    const Recipe& recipe = model.recipe;
    const InputRecipe& input = *recipe.input;
    return {wire::pack(recipe.task.id, input.width, input.height, recipe.output.regions, recipe.output.background,
                       recipe.output.multi_label == true, recipe.labels),
            wire::pack(input.overlap, input.stride), model.sha256 + recipe.sha256_of_text};
}

void resume(std::string_view bytes, Tiling& tiling, WebSetting& setting) {
    wire::Reader state(bytes);
    const auto before = state.read<WebSetting>();
    if (before.kind == setting.kind) state(tiling);
    if (before.kind != setting.kind || (before.grid != setting.grid && !tiling.rows().realign())) {
        fail(SCONCE_ERROR_RECIPE,
             "the model was swapped for one with other tiles, labels or task than this web began with. Flush a web "
             "before such a swap, or open a new one");
    }
    setting.pushed_before_swap = before.model == setting.model ? before.pushed_before_swap : before.pushed;
}

}  // namespace

void charge_rest_to_postprocess(Timings& time, std::chrono::steady_clock::time_point start) {
    const std::chrono::duration<double, std::milli> all = std::chrono::steady_clock::now() - start;
    time.postprocess = std::max(time.postprocess, all.count() - time.upload - time.preprocess - time.network);
}

Outcome run_tiles(Runner& runner, const InputView& view, bool with_mask, bool profile, Arena* scratch) {
    Tiling tiling(runner, view, 0);
    tiling.stitcher().keep_masks(*view.memory, view.placement.canvas, with_mask);
    Arena own(*view.memory, Purpose::scratch);
    return tiling.run(view.frame.roi.height, true, profile, scratch != nullptr ? *scratch : own);
}

Outcome run_strip(Runner& runner, const InputView& view, const WebBlock& web) {
    const auto top = static_cast<std::int64_t>(web.top);
    Tiling tiling(runner, view, top);
    WebSetting setting = setting_of(runner.model());
    setting.pushed = top + view.frame.height;
    if (!web.state.empty()) resume(web.state, tiling, setting);
    const std::span<const std::byte> history = front::bytes_of(web.history);
    tiling.stitcher().continue_web(web, {reinterpret_cast<const char*>(history.data()), history.size()});

    // A Bayer pixel's colour comes from two rows either way, and the rows that are kept must start on the same phase.
    const std::int64_t reach = view.frame.format->arrangement == Arrangement::bayer ? 2 : 0;
    const std::int64_t from = tiling.rows().kept;
    Arena scratch(*view.memory, Purpose::scratch);
    Outcome outcome = tiling.run(setting.pushed - (web.last ? 0 : reach), web.last, false, scratch);
    const std::int64_t to = tiling.rows().kept;
    if (const std::int64_t end = std::min(to, setting.pushed_before_swap); from < end) {
        outcome.omissions.push_back(
            {0, INFINITY,
             cat("the ", end - from, " rows from ", web.first_row + static_cast<std::uint64_t>(from),
                 " were pushed before a swap, but ran on the new model. Flush a web before a swap")});
    }
    WebBlock& next = outcome.web.emplace(WebBlock{
        .first_row = web.first_row,
        .top = static_cast<std::uint64_t>(std::max<std::int64_t>(tiling.rows().needed_from - reach, 0) / 2 * 2),
        .last = web.last,
        .judged_from = static_cast<std::uint64_t>(from),
        .judged_to = static_cast<std::uint64_t>(to)});
    tiling.stitcher().finish_strip(next);
    if (!web.last) next.state = wire::pack(setting, tiling);
    return outcome;
}

}  // namespace sconce
