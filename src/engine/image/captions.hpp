// The labels of an overlay.
#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/palette.hpp"

namespace sconce {

inline cv::Vec3b bgr(const Rgb& colour) { return {colour[2], colour[1], colour[0]}; }

/// All that is said about one object, as lines one above another.
struct Caption {
    struct Line {
        std::string text;  ///< In ASCII, which is all that the built-in font has.
        Rgb colour;
    };

    std::optional<cv::Rect> subject;  ///< Without one it is about the frame, and goes in the top left corner.
    std::vector<Line> lines;
};

/// On every side.
cv::Rect widened(const cv::Rect& area, int by);

/// How many pixels thick the lines on a picture of this size are.
int line_weight(const cv::Size& picture);

/// Each caption touches its subject, or has a line to it. None covers another, so one that finds no room is left out.
/// Earlier captions get the better places.
void draw_captions(cv::Mat& picture, const std::vector<Caption>& captions);

}  // namespace sconce
