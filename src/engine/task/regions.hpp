// The 8-connected regions of each class in a mask.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "task/run_history.hpp"

namespace sconce {

/// A defect that runs along a web for more rows than this is reported in parts.
constexpr std::int64_t longest_in_a_web = 65536;

/// One that is longer still is measured over this many of its last rows.
constexpr std::int64_t tallest_item = 1 << 30;

/// A mask on the host, and what scores its regions. Each plane covers `canvas`, without padding.
struct MaskView {
    std::byte* mask = nullptr;
    std::uint32_t bytes_per_pixel = 1;
    const std::uint16_t* confidence = nullptr;  ///< 65535 is certainty. A region's score is its mean,
    const float* heat = nullptr;                ///< or else its peak here.
    sconce_rect canvas{};                       ///< In the frame.
    sconce_rect seen{};                         ///< In the canvas. The rest makes no regions.
    int background = 0;                         ///< -1 if there is none.
    std::function<std::string(int id)> label;

    /// A region needs a core: a pixel whose heat or confidence is above this. Its mean is that of its core.
    float seed = -INFINITY;

    /// Null unless they are wanted. One plane for each channel.
    const float* probabilities = nullptr;
    std::uint32_t channels = 0;

    /// Where classes may overlap, one for each class. The regions are then theirs, and not those of `mask`.
    std::vector<MaskView> layers;

    /// The mask as the device still has it, until its task runs again. Null if the host may change it.
    const std::uint8_t* on_device = nullptr;

    /// The views that make its regions.
    std::span<const MaskView> traced() const { return layers.empty() ? std::span(this, 1) : std::span(layers); }
};

/// Follows regions down a mask that comes in bands. It keeps only those that reach the last row so far.
class RegionTracer {
public:
    /// For a web: where the runs are that an earlier store() has moved.
    void read_from(const RunHistory& history) { history_ = &history; }

    /// Keeps what prune() needs.
    void prepare_to_prune(bool has_layers) { pruning_ = has_layers ? Pruning::layers : Pruning::plain; }

    /// Takes what had no core out of a mask that covers all the bands, and out of its layers.
    static void prune(std::span<const RegionTracer> tracers, const MaskView& whole);

    /// `band` lies right below the last one. `first_row` is added to its place in the frame.
    void add(const MaskView& band, std::int64_t first_row, std::uint64_t min_area);

    /// Ends every open region.
    void close(const MaskView& band, std::uint64_t min_area);

    /// For a web: reports a part of each open region that is too long, or that has more than `most_runs`.
    void cut(const MaskView& band, std::uint64_t min_area, std::uint64_t most_runs);

    /// Adds the regions that have ended to the list.
    void take(std::vector<Item>& regions);

    /// Adds the web's long items: see WebBlock. `rows` is the most that is not long.
    void list_long(const MaskView& band, std::uint64_t min_area, std::int64_t rows, std::vector<Item>& items) const;

    /// Of the open regions, without the parts that have been reported.
    std::size_t open_regions() const { return pieces_.size(); }
    std::uint64_t open_runs() const;
    std::int64_t first_open_row() const;

    /// Moves the runs of open regions out of its fields and into `target`, and back.
    void store(RunHistory& target);
    void recall();

    void fields(auto& io) { io(pieces_, edge_); }

private:
    /// What is known of some pixels without their runs.
    struct Extent {
        std::int64_t top = INT64_MAX, bottom = 0;
        std::uint32_t left = UINT32_MAX, right = 0;
        std::uint64_t area = 0, core = 0, runs = 0, confidence = 0;
        float peak = -INFINITY;

        void add(const Extent& other);
        bool counts(std::uint64_t min_area) const { return core > 0 && area >= min_area; }
        double score(const MaskView& band) const;
        Item item(std::int32_t id, const MaskView& band) const;
        void fields(auto& io) { io(top, bottom, left, right, area, core, runs, confidence, peak); }
    };

    struct Piece {
        std::int32_t id = 0;
        Extent part, reported;
        RunHistory::Places stored;
        std::vector<PixelRun> runs;  ///< Those of `part` that are not stored.

        Extent whole() const;
        void fields(auto& io) { io(id, part, reported, stored, runs); }
    };

    /// A run of the last row.
    struct Edge {
        std::uint32_t begin = 0, end = 0, piece = 0;
        std::int32_t id = 0;
        void fields(auto& io) { io(begin, end, piece, id); }
    };

    enum class Pruning { off, plain, layers };

    template <class Id>
    void add_row(const MaskView& band, std::uint32_t y, std::int64_t first_row);
    std::uint32_t root(std::uint32_t piece);
    std::uint32_t unite(std::uint32_t a, std::uint32_t b);
    void end_row(const MaskView& band, std::uint64_t min_area);
    void report_part(Piece& piece, const MaskView& band, std::uint64_t min_area, bool goes_on);
    void end(Piece& piece, const MaskView& band, std::uint64_t min_area);

    const RunHistory* history_ = nullptr;
    std::vector<Piece> pieces_;
    std::vector<Edge> edge_;
    std::vector<Item> ended_, ended_in_parts_;

    Pruning pruning_ = Pruning::off;
    std::vector<Piece> without_core_, with_core_;

    // Within one row.
    std::vector<std::uint32_t> parents_, places_;
    std::vector<Piece> next_pieces_;
    std::vector<Edge> next_edge_;
};

/// The largest comes first, and equal areas in reading order.
void sort_regions(std::vector<Item>& regions);

/// Those of a whole mask, which it prunes.
std::vector<Item> find_regions(const MaskView& mask_view, std::uint64_t min_area);

}  // namespace sconce
