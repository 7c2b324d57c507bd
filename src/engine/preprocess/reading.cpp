#include "preprocess/reading.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace sconce {

int signal_bits(const Frame& frame, const InputRecipe& input) {
    if (frame.format->is_float()) {
        if (input.scale != Scale::depth) return frame.format->depth;
        fail(SCONCE_ERROR_FRAME,
             "the image holds floats, signed or 32-bit integers, or DICOM values, so the levels of black and white are "
             "unknown. Add "
             R"(to the recipe's input what training did: "window": [0, 1] with the values of black and white, )"
             R"("scale": "min-max", or for DICOM "decode_window": true)");
    }
    const bool unknown = frame.significant_bits == SCONCE_BITS_UNKNOWN;
    if (unknown && input.significant_bits == 0 && input.scale == Scale::depth) {
        fail(SCONCE_ERROR_FRAME,
             "the image has 16 bits a channel but is DICOM or uses at most 14, so the level of white is unknown. Give "
             "input.significant_bits in the recipe, or the frame's significant_bits: 12 for a Mono12 camera, or 16 if "
             "the image is only dark. "
             R"(For DICOM, give "window", "scale" or "decode_window": true)");
    }
    int bits = frame.format->depth;
    if (bits == 16 && input.significant_bits != 0) bits = input.significant_bits;
    if (frame.significant_bits != 0 && !unknown) bits = static_cast<int>(frame.significant_bits);
    if (input.scale == Scale::window && input.bounds[0] >= (1 << bits) - 1) {
        fail(SCONCE_ERROR_FRAME, "the recipe's window starts at level ", input.bounds[0],
             ", above any that a frame of ", bits, " bits has");
    }
    return bits;
}

bool takes_floats(const Frame& frame, const InputRecipe& input) {
    return frame.format->depth > 8 || input.scale != Scale::depth || input.invert ||
           input.resize == Resize::torch_bilinear;
}

Camera camera_of(const Frame& frame, const InputRecipe& input) {
    const sconce_rect window = frame.window();
    const bool opencv =
        input.resize == Resize::opencv_linear || input.resize == Resize::opencv_area || input.resize == Resize::nearest;
    Camera camera{.layout = static_cast<const PixelLayout&>(*frame.format),
                  .planes = {},
                  .run_on = frame.unbroken ? static_cast<int>(frame.width) : 0,
                  .window_x = static_cast<int>(window.x),
                  .window_y = static_cast<int>(window.y),
                  .roi_x = static_cast<int>(frame.roi.x),
                  .roi_y = static_cast<int>(frame.roi.y),
                  .width = static_cast<int>(frame.width),
                  .height = static_cast<int>(frame.height),
                  .video_range = input.video_range || frame.format->coding != YuvCoding::generic,
                  .reversed = input.color == Color::bgr,
                  .to_grey = input.color == Color::gray && !frame.format->is_grey(),
                  .luma = opencv ? opencv_luma : pillow_luma,
                  .highest = UINT16_MAX,
                  .too_deep = nullptr};
    Camera::Plane* plane = camera.planes;
    for (const Rows& rows : frame.used_planes()) {
        *plane++ = {reinterpret_cast<const std::uint8_t*>(rows.top), frame.unbroken ? 0 : rows.stride};
    }
    return camera;
}

Bytes bytes_of(const Camera& camera) {
    const int* places = camera.layout.places;
    return {.top = camera.planes[0].top,
            .stride = camera.planes[0].stride,
            .pixel_bytes = camera.layout.samples,
            .offsets = {places[camera.reversed ? 2 : 0], places[1], places[camera.reversed ? 0 : 2]},
            .first_x = 0,
            .first_y = 0,
            .to_grey = camera.to_grey,
            .luma = camera.luma};
}

std::vector<std::uint8_t> preview(const Frame& frame) {
    const Scaled source{camera_of(frame, {.color = Color::bgr}), {}, nullptr, false, false};
    const auto each_level = [&](const auto& visit) {
        for (int y = 0; y < static_cast<int>(frame.roi.height); ++y) {
            for (int x = 0; x < static_cast<int>(frame.roi.width); ++x) {
                for (const float level : source.unscaled(x, y).c) visit(level);
            }
        }
    };
    double low = 0;
    double high = UINT8_MAX;
    if (frame.format->depth > 8) {
        low = std::numeric_limits<double>::max();
        high = -low;
        each_level([&](float level) {
            if (!is_finite(level)) return;
            low = std::min<double>(low, level);
            high = std::max<double>(high, level);
        });
    }
    const double range = high > low ? high - low : 1;
    std::vector<std::uint8_t> bgr;
    bgr.reserve(std::size_t{3} * frame.roi.width * frame.roi.height);
    each_level([&](float level) {
        bgr.push_back(is_finite(level) ? static_cast<std::uint8_t>((level - low) * UINT8_MAX / range) : 0);
    });
    return bgr;
}

}  // namespace sconce
