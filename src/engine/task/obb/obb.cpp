#include <cmath>

#include "memory/launch.hpp"
#include "task/box_geometry.hpp"
#include "task/detect/detect.hpp"
#include "task/detect/meaning.hpp"
#include "task/obb/probiou_kernels.hpp"

namespace sconce {
namespace {

/// A stretch makes a parallelogram of a rectangle. This keeps its area, and the direction and length of its long side.
RotatedRect stretched(const RotatedRect& rect, double x_scale, double y_scale) {
    const int quarters = rect.width < rect.height ? 1 : 0;
    RotatedRect wide = quarter_turned(rect, quarters);
    const double cos = std::cos(radians(wide.angle));
    const double sin = std::sin(radians(wide.angle));
    const double gain = std::hypot(cos * x_scale, sin * y_scale);
    wide.width *= gain;
    wide.height *= x_scale * y_scale / gain;
    wide.angle += std::atan2(cos * sin * (y_scale - x_scale), cos * cos * x_scale + sin * sin * y_scale) / radians(1);
    return quarter_turned(wide, -quarters);
}

/// Each row ends in its box's angle, in radians.
class Obb final : public Detect {
public:
    using Detect::Detect;

private:
    double suppress(const BoxTable& table, const ScoreRows& scored, double iou) override {
        const auto batch = static_cast<int>(table.boxes.shape[0]);
        const int rows = scored.candidate_count;
        if (iou >= 1 || rows == 0) return 1;
        const Tensor listed = allocate(batch, rows, sizeof(Gaussian));
        const Tensor counts = allocate(batch, 1, sizeof(std::uint32_t));
        stream_.clear(counts.data.get(), dense_bytes(counts.type, counts.shape));
        launch_grid(stream_, rows, batch,
                    ListGaussians{scored.candidates, scored.keys, values_of(table.tails), rows, listed.as<Gaussian>(),
                                  counts.as<std::uint32_t>()});
        launch_grid(stream_, rows, batch,
                    DropOverlapped{listed.as<Gaussian>(), counts.as<std::uint32_t>(), rows, static_cast<float>(iou),
                                   recipe_.output.class_aware, scored.keys});
        return 1;
    }

    void read_tail(Item& box, const Corners& corners, std::span<const float> tail, const BoxAxis& x,
                   const BoxAxis& y) const override {
        const auto [left, top, right, bottom] = corners;
        RotatedRect rect{x.at((double{left} + right) / 2), y.at((double{top} + bottom) / 2),
                         std::max(double{right} - left, 0.0), std::max(double{bottom} - top, 0.0),
                         tail[0] / radians(1)};
        // A letterbox's two scales differ only by rounding, and Ultralytics gives one to each side whatever the angle.
        const bool is_letterbox = recipe_.input && recipe_.input->fit == Fit::letterbox;
        rect.width *= is_letterbox ? x.scale() : x.unit;
        rect.height *= is_letterbox ? y.scale() : y.unit;
        if (!is_letterbox) rect = stretched(rect, x.step, y.step);
        set_rotated(box, rect, {x.low, y.low, x.high, y.high});
    }
};

}  // namespace

const TaskDefinition obb_task{.make = construct<Obb>, .settle = settle_boxes, .describe = describe_boxes};

}  // namespace sconce
