#include "rules/expected_frame.hpp"

#include <algorithm>

#include "base/json_field.hpp"
#include "base/limits.hpp"
#include "base/pixel_format.hpp"

namespace sconce::rules {
namespace {

std::uint32_t read_format(const JsonField& field) {
    std::vector<std::string_view> names;
    for (const PixelFormat& format : pixel_formats()) names.emplace_back(format.name);
    return pixel_formats()[field.word(names, "pixel format")].code;
}

sconce_rect read_roi(const JsonField& field) {
    field.allow({"x", "y", "width", "height"});
    const auto number = [&](const char* key, int least) {
        return static_cast<std::uint32_t>(field.required(key, "a number of pixels").integer(least, max_side));
    };
    return {number("x", 0), number("y", 0), number("width", 1), number("height", 1)};
}

bool holds(const sconce_rect& outer, const sconce_rect& inner) {
    return outer.x <= inner.x && outer.y <= inner.y && inner.x + inner.width <= outer.x + outer.width &&
           inner.y + inner.height <= outer.y + outer.height;
}

std::string text_of(const sconce_rect& area) {
    return cat(area.width, " x ", area.height, " at (", area.x, ", ", area.y, ')');
}

}  // namespace

ExpectedFrame::ExpectedFrame(const JsonField& field) {
    field.allow({"width", "height", "pixel_format", "roi"});
    if (const auto width = field.field("width")) width_ = width->integer(1, max_side);
    if (const auto height = field.field("height")) height_ = height->integer(1, max_side);
    if (const auto formats = field.field("pixel_format")) {
        for (const JsonField& format : formats->one_or_more(pixel_formats().size(), "pixel formats"))
            formats_.push_back(read_format(format));
    }
    if (const auto roi = field.field("roi")) {
        roi_ = read_roi(*roi);
        if (!holds({0, 0, width_.value_or(UINT32_MAX), height_.value_or(UINT32_MAX)}, *roi_))
            roi->reject("that reaches outside the frame");
    }
}

std::string ExpectedFrame::mismatch(const FrameBlock& frame, bool is_web) const {
    std::vector<std::string> faults;
    if (width_ && frame.width != *width_) faults.push_back(cat("its width is ", frame.width, " and not ", *width_));
    if (height_ && !is_web && frame.height != *height_)
        faults.push_back(cat("its height is ", frame.height, " and not ", *height_));
    if (!formats_.empty() && std::ranges::count(formats_, frame.format) == 0) {
        std::vector<const char*> names;
        names.reserve(formats_.size());
        for (const std::uint32_t code : formats_) names.push_back(pixel_format(code).name);
        faults.push_back(
            cat("its pixel format is ", pixel_format(frame.format).name, " and not ", join(names, " or ")));
    }
    if (roi_ && !is_web && !holds(frame.roi, *roi_))
        faults.push_back(cat("its region of interest, ", text_of(frame.roi), ", does not hold ", text_of(*roi_)));
    return faults.empty() ? "" : cat("the rules are for another frame: ", join(faults, "; "));
}

bool ExpectedFrame::states_size_of(const FrameBlock& frame) const {
    return roi_ || (width_ && height_ && holds(frame.roi, {0, 0, frame.width, frame.height}));
}

}  // namespace sconce::rules
