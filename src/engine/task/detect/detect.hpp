// The task that finds boxes, on which others build.
#pragma once

#include "task/definition.hpp"
#include "task/detect/box_masks.hpp"
#include "task/detect/layouts.hpp"

namespace sconce {

/// From a network's coordinates to the frame's, along one axis.
struct BoxAxis {
    double unit;       ///< The input's pixels for each of the network's units.
    double offset;     ///< Where the frame starts in the input.
    double step;       ///< The frame's pixels for each of the input's.
    double low, high;  ///< The region of interest.

    double scale() const { return unit * step; }
    double at(double coordinate) const { return low + (coordinate * unit - offset) * step; }
    double clipped(double coordinate) const { return std::clamp(at(coordinate), low, high); }
};

class Detect : public Task {
public:
    Detect(const Recipe& recipe, Stream& stream) : recipe_(recipe), stream_(stream), masks_(stream) {}

    /// Gives the detections, and then their tails, or the maps and the coefficients that the layout has.
    Tensors reduce(const Tensors& outputs, int batch) final;
    Finish fetch(const Tensors& entry, const Placement& placement, const HostMemory& memory) final;

protected:
    /// May zero the keys of the candidates that it drops. Returns the overlap above which upright boxes are then
    /// dropped.
    virtual double suppress(const BoxTable& /*table*/, const ScoreRows& /*scored*/, double iou) { return iou; }

    /// Adds what the end of its row says to a box. The values are finite.
    virtual void read_tail(Item& /*box*/, const Corners& /*corners*/, std::span<const float> /*tail*/,
                           const BoxAxis& /*x*/, const BoxAxis& /*y*/) const {}

    /// Bytes as [batch, rows, row_bytes].
    Tensor allocate(std::int64_t batch, std::int64_t rows, std::int64_t row_bytes);

    const Recipe& recipe_;
    Stream& stream_;

private:
    bool gives_offsets() const { return recipe_.output.layout == Layout::yolox && recipe_.output.decoded != true; }
    bool is_normalized() const { return recipe_.output.normalized.value_or(gives_shares(recipe_.output.layout)); }
    int classes() const { return recipe_.labels.empty() ? max_classes : static_cast<int>(recipe_.labels.size()); }

    Tensor decode(Tensor table, const Placement& placement);
    Tensor select(const BoxTable& table, const CellLevels& levels);
    Tensor gather_tails(const BoxTable& table, const Tensor& selected);
    std::string fault_text(RowFault fault) const;
    std::span<const Detection> kept_of(std::span<const Detection> slots) const;
    void confirm_units(std::span<const Detection> kept, const Placement& placement) const;
    void add_omissions(std::span<const Detection> slots, const Placement& placement, ResultBlock& result) const;
    std::vector<Item> boxes_of(std::span<const Detection> slots, const float* tails, const Placement& placement) const;

    BoxMasks masks_;
};

void describe_boxes(const Recipe& recipe, const Tensors& outputs, ItemFacts& facts);

}  // namespace sconce
