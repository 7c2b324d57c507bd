#pragma once

#include "task/planes.hpp"
#include "tiling/box_merger.hpp"

namespace sconce {

/// Joins the findings of tiles, which come band after band, into those of one image.
class Stitcher {
public:
    /// The tiles cover `area` of the frame.
    Stitcher(const Recipe& recipe, const sconce_rect& area) : recipe_(recipe), area_(area) {}

    /// Boxes then come with their masks. Probabilities cover `canvas`, and `with_mask` so do a mask and a heat map.
    void keep_masks(const HostMemory& memory, const sconce_rect& canvas, bool with_mask);

    /// The frame is then that part of a web, and the rows of all that it finds are the web's.
    void continue_web(const WebBlock& web, std::string_view history);

    using BytesOf = std::function<std::span<const std::byte>(const Span&)>;
    void add(const TaskResult& tile, const Placement& placement, const BytesOf& bytes_of);
    void end_band(const Placement& of_its_tile, bool last);

    /// Gives all that no later tile can change. `has_maps` is as in LoadedModel.
    void finish(TaskResult& whole, bool has_maps);

    /// Fills in what is still open of a web whose rows have been judged. Call it before its fields are saved.
    void finish_strip(WebBlock& web);

    void fields(auto& io) { io(tracers_, merger_); }

private:
    /// The rows that one band of tiles keeps of a mask.
    struct Band {
        MaskView mask_view;
        std::vector<std::byte> mask, scores;
    };

    void add_mask_view(const MaskView& tile);
    void add_probabilities(const MaskView& tile);
    void add_to_band(const MaskView& tile, Band& band) const;
    void lease_canvas(const MaskView& like);
    void trace_bands(bool last);
    void omit(const Omission& omission);
    BoxBounds in_web(const sconce_rect& rect) const;
    void give_boxes(TaskResult& whole, bool with_masks);
    std::uint64_t open_runs() const;
    std::uint64_t min_area() const {
        return recipe_.output.regions ? static_cast<std::uint64_t>(recipe_.output.min_area) : UINT64_MAX;
    }

    const Recipe& recipe_;
    sconce_rect area_;
    const HostMemory* memory_ = nullptr;
    std::optional<sconce_rect> canvas_;
    bool with_mask_ = false;

    bool is_web_ = false;
    std::int64_t top_ = 0;         ///< The web's row that the frame starts with,
    std::uint64_t first_row_ = 0;  ///< and the host's number for the web's first.
    RunHistory history_;

    std::vector<Band> bands_;  ///< These two have one for each layer.
    std::vector<RegionTracer> tracers_;
    BoxMerger merger_;
    BoxMerger::Ended boxes_;
    std::optional<double> anomaly_score_;
    std::vector<Omission> omissions_;

    std::optional<MaskView> whole_;
    HostBuffer mask_, heat_;
    std::optional<FloatPlanes> probabilities_;
};

}  // namespace sconce
