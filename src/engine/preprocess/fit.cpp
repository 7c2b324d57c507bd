#include "preprocess/fit.hpp"

#include <cmath>

namespace sconce {
namespace {

/// Python's round(). Lanes run in the default rounding mode, which sends ties to even.
std::int64_t round_even(double value) { return std::llrint(value); }

double ratio(std::int64_t top, std::int64_t bottom) { return static_cast<double>(top) / static_cast<double>(bottom); }

/// Ultralytics rounds the size, and gives an odd pixel of padding to the right or the bottom. YOLOX cuts the size off
/// to whole pixels, and scales boxes as if it had not.
void letterbox(AxisPlacement& axis, double scale, const InputRecipe& input) {
    const double exact = static_cast<double>(axis.source) * scale;
    axis.resized = std::max<std::int64_t>(1, input.pad_at_end ? static_cast<std::int64_t>(exact) : round_even(exact));
    if (input.pad_to_multiple > 0) axis.input = axis.resized + (axis.input - axis.resized) % input.pad_to_multiple;
    if (input.pad_at_end) {
        axis.box_scale = scale;
    } else {
        axis.offset = (axis.input - axis.resized) / 2;
    }
}

/// torchvision's Resize and CenterCrop, which pads an image that is too small.
void crop(AxisPlacement& axis, std::int64_t short_source, std::int64_t short_side) {
    axis.resized = short_side * axis.source / short_source;
    const std::int64_t excess = axis.resized - axis.input;
    axis.offset = excess < 0 ? -excess / 2 : -round_even(ratio(excess, 2));
}

}  // namespace

Placement place(const Frame& frame, const InputRecipe& input) {
    const std::int64_t width = input.fit == Fit::none ? std::int64_t{frame.roi.width} : input.width;
    const std::int64_t height = input.fit == Fit::none ? std::int64_t{frame.roi.height} : input.height;
    AxisPlacement x{frame.roi.width, width, 0, width};
    AxisPlacement y{frame.roi.height, height, 0, height};
    if (input.fit == Fit::letterbox) {
        const double scale = std::min(ratio(width, x.source), ratio(height, y.source));
        letterbox(x, scale, input);
        letterbox(y, scale, input);
    } else if (input.fit == Fit::crop) {
        crop(x, std::min(x.source, y.source), input.short_side);
        crop(y, std::min(x.source, y.source), input.short_side);
    } else if (input.fit == Fit::tile) {
        x.resized = x.source;
        y.resized = y.source;
    }
    return {x, y, frame.roi, {0, 0, frame.width, frame.height}};
}

Frame cut_out(const Frame& frame, const sconce_rect& part) {
    Frame cut = frame;
    cut.roi = part;
    const PixelFormat& format = *frame.format;
    const sconce_rect outer = frame.window();
    const sconce_rect inner = cut.window();
    for (Rows& rows : std::span(cut.planes).first(format.planes())) {
        if (frame.unbroken) {
            const std::uint64_t bytes = format.bytes(std::uint64_t{frame.width} * inner.height);
            rows = {rows.top + format.bytes(std::uint64_t{frame.width} * (inner.y - outer.y)),
                    static_cast<std::int64_t>(bytes), bytes, 1};
        } else {
            rows = {rows.row(inner.y - outer.y) + format.bytes(inner.x - outer.x), rows.stride,
                    format.bytes(inner.width), inner.height};
        }
    }
    if (frame.reference) cut.reference = std::make_shared<Frame>(cut_out(*frame.reference, part));
    return cut;
}

}  // namespace sconce
