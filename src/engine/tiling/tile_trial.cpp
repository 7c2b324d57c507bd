#include "tiling/tile_trial.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/json.hpp"
#include "tiling/seams.hpp"
#include "tiling/tile_edges.hpp"
#include "tiling/tile_grid.hpp"

namespace sconce {
namespace {

/// Differences at a seam, as shares of the map's values. The second is borne only where less would cost much time.
constexpr double faint = 0.01, bearable = 0.05;
constexpr int short_overlap = 64;

std::string percent(double share) { return cat(std::round(std::min(share, 1.0) * 1000) / 10, '%'); }

class TileChoice {
public:
    TileChoice(LoadedModel& model, const Seams& seams)
        : model_(model),
          input_(*model.recipe.input),
          facts_(model.tiles),
          seams_(seams),
          side_(std::min(input_.width, input_.height)),
          usual_overlap_(input_.overlap),
          usual_stride_(input_.stride) {
        facts_.context = seams.context;
        facts_.cell = seams.cell;
        facts_.stride = seams.is_stride_shortest ? seams.stride : 0;
        if (facts_.has_grid()) facts_.peak_output = seams.tile.peak_output;
        if (seams.context != Context::local) return;
        const int margin = seams.margin_for(seams.tile.rounding);
        facts_.reach = margin - std::max(seams.profiles[0].blend, seams.profiles[1].blend);
        // A coarse map is stretched over an image of odd size, which moves it by up to a cell.
        exact_ = 2 * (margin + std::max(seams.cell[0], seams.cell[1]) - 1);
    }

    void settle() {
        if (!input_.stride_given && facts_.has_grid()) input_.stride = default_stride();
        if (!input_.overlap_given)
            input_.overlap = std::clamp(default_overlap(), 0, std::max(side_ - input_.stride, 0));
        const double off_grid = check_stride();
        double seam = off_grid;
        bool is_covered = true;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const TileGrid grid(axis == 0 ? input_.width : input_.height, input_.overlap, input_.stride);
            seam = std::max(seam, seams_.profiles[axis].at(static_cast<int>(grid.margin())));
            is_covered &= exact_ && 2 * grid.margin() >= *exact_;
        }
        facts_.seam = std::min(seam / seams_.tile.swing, 1.0);
        facts_.equal = is_covered && input_.stride % seams_.stride == 0;
        if (seam > std::max({limit(), 3 * seams_.valley(), off_grid})) refuse_overlap();
    }

private:
    bool is_exact_cheap() const { return exact_ && *exact_ <= side_ / 2; }

    /// A deep network's reach has a long and weak tail, which it is usual to cut.
    double limit() const {
        const bool is_short = is_exact_cheap() && *exact_ <= std::max(short_overlap, side_ / 4);
        return seams_.tile.swing * (is_short ? faint : bearable);
    }

    int default_stride() const {
        const int needed = seams_.stride;
        // A flat map may hide its stride. A longer step also rounds a stated overlap up, and sets how much is padded.
        const bool is_short = input_.overlap_given && input_.overlap < exact_.value_or(side_);
        const bool suits = facts_.stride > 0 && seams_.tile.is_varied && !is_short && input_.mirror;
        const int overlap = input_.overlap_given ? input_.overlap : default_overlap();
        return suits || usual_stride_ % needed != 0 || usual_stride_ > side_ - overlap ? needed : usual_stride_;
    }

    int default_overlap() const {
        const int least = 2 * seams_.margin_for(limit());
        const int wanted = 2 * seams_.margin_for(faint * seams_.tile.spread);
        if (is_exact_cheap()) {
            // At odd sizes a network's grid may move by up to a stride.
            const int ample = std::min(*exact_ + 2 * seams_.stride, side_ / 2);
            return seams_.tile.is_varied ? ample : std::max(ample, usual_overlap_);
        }
        if (exact_ && *exact_ + seams_.stride <= side_) return std::max(side_ / 2, wanted);
        return std::max({usual_overlap_, std::min(wanted, side_ / 2), least});
    }

    /// Returns the difference that the stride in force leaves.
    double check_stride() const {
        const int needed = seams_.stride;
        if (input_.stride > side_ - input_.overlap) {
            refuse("the network's stride is ", needed, ", but tiles of ", side_, " pixels with an overlap of ",
                   input_.overlap, " are only ", side_ - input_.overlap, " apart. ", larger_tile(input_.overlap));
        }
        if (input_.stride % needed == 0 || !facts_.has_grid()) return 0;
        const int shared = std::gcd(input_.stride, needed);
        double difference = seams_.by_shift.contains(shared) ? 0 : seams_.tile.swing;
        for (const auto& [shift, found] : seams_.by_shift) {
            if (shift % shared == 0 && shift % needed != 0) difference = std::max(difference, found);
        }
        // It changes whole tiles, and not only their seams.
        if (difference <= std::max(faint * seams_.tile.swing, 3 * seams_.valley())) return difference;
        refuse("input.stride is ", input_.stride, ", which leaves seams: the network's stride is ", needed,
               ", and tiles that start off that grid differ by ", percent(difference / seams_.tile.swing),
               R"( of the map's values. Write "stride": )", needed, R"( under "input", or leave it out)");
    }

    [[noreturn]] void refuse_overlap() const {
        const int overlap = default_overlap();
        const bool fits = overlap + input_.stride <= side_;
        refuse(input_.overlap_given ? cat("input.overlap is ", input_.overlap, ", which leaves seams: ")
                                    : cat("tiles of ", input_.width, " x ", input_.height, " leave seams: "),
               facts_.reach ? cat("the network reaches ", *facts_.reach, " pixels, and ") : "",
               "where two tiles meet they differ by ", percent(facts_.seam), " of the map's values. ",
               fits ? cat(R"(Write "overlap": )", overlap, R"( under "input", or leave it out)")
                    : larger_tile(exact_.value_or(overlap)));
    }

    std::string larger_tile(int overlap) const {
        const int grid = std::lcm(input_.stride, 32);
        const int side = (std::max(2 * overlap, overlap + input_.stride) + grid - 1) / grid * grid;
        return cat(R"(Write "width": )", std::max(side, input_.width), R"(, "height": )", std::max(side, input_.height),
                   R"( under "input")", input_.overlap_given ? ", and leave the overlap out" : "");
    }

    template <class... Parts>
    [[noreturn]] void refuse(const Parts&... parts) const {
        fail(SCONCE_ERROR_RECIPE, model_.recipe_origin, ": ", parts...);
    }

    const LoadedModel& model_;
    InputRecipe& input_;
    TileFacts& facts_;
    const Seams& seams_;
    int side_, usual_overlap_, usual_stride_;
    std::optional<int> exact_;  ///< The overlap that leaves no difference.
};

std::string why_unmeasured(const LoadedModel& model, const MapSample& tile) {
    constexpr int fewest_cells = 4;
    if (tile.values.empty()) return "the network gives no map";
    if (std::min(tile.cells[0], tile.cells[1]) < fewest_cells) return "its map has too few cells";
    if (tile.cells[0] >= 2 * model.recipe.input->width) return "its map is finer than its input";
    return "";
}

const char* context_name(Context context) {
    constexpr std::array names{"unmeasured", "local", "fading", "global"};
    return names.at(static_cast<std::size_t>(context));
}

std::string findings_text(const TileFacts& facts) {
    if (facts.context == Context::unmeasured) return "not measured, because " + facts.why_unmeasured;
    const std::string seam = cat("where tiles meet they differ by ", percent(facts.seam));
    if (facts.context == Context::global) return "measured: each pixel depends on its whole tile; " + seam;
    if (!facts.reach) return "measured: far pixels count a little; " + seam;
    return cat("measured: ", facts.stride > 0 ? cat("stride ", facts.stride, ", ") : "", "reach ", *facts.reach, "; ",
               facts.equal ? "tiles equal an untiled run" : seam);
}

}  // namespace

void settle_tiles(LoadedModel& model, Stream& stream) {
    TileFacts& facts = model.tiles;
    if (model.recipe.task.list == SCONCE_LIST_BOXES) facts.why_unmeasured = "the network gives boxes";
    if (model.facts.has_memory()) facts.why_unmeasured = "the network keeps state";
    if (!facts.why_unmeasured.empty()) return;
    const InputRecipe& input = *model.recipe.input;
    MapSample tile = sample_window(model, stream, {{input.width, input.height}});
    facts.why_unmeasured = why_unmeasured(model, tile);
    if (!facts.why_unmeasured.empty()) return;
    Seams seams = measure_seams(model, stream, std::move(tile));
    TileChoice(model, seams).settle();
    if (facts.has_grid() && input.mirror) facts.edges = begin_edge_trials(model, stream, std::move(seams.tile));
}

std::string describe_tiles(const LoadedModel& model) {
    using Json = nlohmann::ordered_json;
    const TileFacts& facts = model.tiles;
    const bool is_measured = facts.context != Context::unmeasured;
    if (!model.is_tiled() || (!is_measured && facts.why_unmeasured.empty())) return "";
    const InputRecipe& input = *model.recipe.input;
    const std::string settings =
        cat(input.width, " x ", input.height, ", overlap ", input.overlap, ", stride ", input.stride,
            "; at the image's edge they ",
            facts.edges ? "are smaller, where the network allows it" : (input.mirror ? "are mirrored" : "are padded"));
    return Json{{"overlap", input.overlap},
                {"stride", input.stride},
                {"context", context_name(facts.context)},
                {"network_stride", facts.stride > 0 ? Json(facts.stride) : Json()},
                {"reach", facts.reach ? Json(*facts.reach) : Json()},
                {"seam", is_measured ? Json(facts.seam) : Json()},
                {"equal", facts.equal},
                {"smaller_at_edges", facts.edges != nullptr},
                {"summary", Json::array({settings, findings_text(facts)})}}
        .dump();
}

}  // namespace sconce
