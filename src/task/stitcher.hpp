#pragma once

#include "task/box_merger.hpp"
#include "task/task.hpp"

namespace sconce {

/// Joins the findings of tiles, which come band after band, into those of one image.
class Stitcher {
public:
    /// The tiles cover `area` of the frame. `first_row` is added to the rows of all that it finds.
    Stitcher(const Recipe& recipe, const sconce_rect& area, std::int64_t first_row)
        : recipe_(recipe), area_(area), first_row_(first_row) {}

    /// Boxes then come with their masks, and with a `canvas` there is a mask and a heat map that cover it.
    /// A stitcher without memory is a web's.
    void keep_masks(const HostMemory& memory, std::optional<sconce_rect> canvas);

    using BytesOf = std::function<std::span<const std::byte>(const Span&)>;
    void add(const Findings& tile, const Placement& placement, const BytesOf& bytes_of);
    void end_band(const Placement& of_its_tile, bool last);

    /// Gives all that no later tile can change. `has_maps` is as in Program.
    void finish(Findings& whole, bool has_maps);

    void fields(auto& io) { io(tracer_, merger_); }

private:
    void add_painting(const Painting& tile);
    void lease_canvas(const Painting& like);
    Bounds bounds_of(const sconce_rect& rect) const;
    void give_boxes(Findings& whole, bool with_masks);

    const Recipe& recipe_;
    sconce_rect area_;
    std::int64_t first_row_;
    const HostMemory* memory_ = nullptr;
    std::optional<sconce_rect> canvas_;

    RegionTracer tracer_;
    BoxMerger merger_;
    std::vector<FoundObject> objects_;
    std::optional<double> anomaly_score_;

    std::optional<Painting> band_;
    std::vector<std::byte> band_mask_, band_scores_;
    HostBuffer mask_, heat_;
};

}  // namespace sconce
