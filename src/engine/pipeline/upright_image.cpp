#include "pipeline/upright_image.hpp"

#include <algorithm>
#include <utility>

#include "memory/launch.hpp"
#include "pipeline/warp_kernels.hpp"
#include "preprocess/fit.hpp"
#include "preprocess/preprocessor.hpp"
#include "preprocess/reading.hpp"

namespace sconce {
namespace {

/// No box within the frame is longer than its diagonal.
std::uint32_t side_of(double size, const sconce_rect& limit) {
    return static_cast<std::uint32_t>(std::lround(std::clamp(size, 1.0, std::hypot(limit.width, limit.height))));
}

/// Plain pixels that lose nothing of that format's.
const PixelFormat& plain_format(const PixelFormat& format) {
    const bool grey = format.is_grey();
    if (format.is_float()) return pixel_format(grey ? SCONCE_PIXEL_MONO32F : SCONCE_PIXEL_RGB32F);
    if (format.depth > 8) return pixel_format(grey ? SCONCE_PIXEL_MONO16 : SCONCE_PIXEL_RGB16);
    return pixel_format(grey ? SCONCE_PIXEL_MONO8 : SCONCE_PIXEL_RGB8);
}

/// The centres of the pixels along the inside of a region's contour. Each touches the last.
Vertices rim_of(const Item& region) {
    const auto sign = [](std::int32_t value) { return std::clamp(value, -1, 1); };
    Vertices centres;
    for (std::size_t i = 0; i < region.contour.size(); ++i) {
        const Corner& end = region.contour[(i + 1) % region.contour.size()];
        const Corner step{sign(end.x - region.contour[i].x), sign(end.y - region.contour[i].y)};
        for (Corner at = region.contour[i]; at.x != end.x || at.y != end.y; at = {at.x + step.x, at.y + step.y})
            centres.push_back({region.x + at.x + (step.x - step.y) / 2.0, region.y + at.y + (step.y + step.x) / 2.0});
    }
    return centres;
}

/// Of pixels that are given as row and column, in any order and with repeats.
std::vector<PixelRun> runs_of(std::vector<std::pair<std::uint32_t, std::uint32_t>> pixels) {
    std::sort(pixels.begin(), pixels.end());
    std::vector<PixelRun> runs;
    for (const auto& [y, x] : pixels) {
        if (runs.empty() || runs.back().y != y || runs.back().end < x) runs.push_back({y, x, x});
        runs.back().end = x + 1;
    }
    return runs;
}

}  // namespace

UprightImage::UprightImage(const RotatedRect& rect, const sconce_rect& limit)
    : limit_(limit),
      width_(side_of(rect.width, limit)),
      height_(side_of(rect.height, limit)),
      angle_(rect.angle),
      cos_(std::cos(radians(rect.angle))),
      sin_(std::sin(radians(rect.angle))),
      origin_{rect.center_x, rect.center_y} {
    check_size(width_, height_, SCONCE_ERROR_INFERENCE);
    origin_ = to_frame(Vertex{width_ / -2.0, height_ / -2.0});
}

Vertex UprightImage::to_frame(const Vertex& point) const {
    return {origin_.x + point.x * cos_ - point.y * sin_, origin_.y + point.x * sin_ + point.y * cos_};
}

RotatedRect UprightImage::to_frame(const RotatedRect& rect) const {
    const Vertex center = to_frame(Vertex{rect.center_x, rect.center_y});
    return {center.x, center.y, rect.width, rect.height, std::remainder(rect.angle + angle_, 360)};
}

RotatedRect UprightImage::rect_in_frame(const sconce_rect& part) const {
    const auto [left, top, right, bottom] = bounds_of(part);
    return to_frame(RotatedRect{(left + right) / 2, (top + bottom) / 2, right - left, bottom - top});
}

sconce_rect UprightImage::bounds_in_frame(const sconce_rect& part) const {
    const auto [left, top, right, bottom] = bounds_of(corners_of(rect_in_frame(part)), bounds_of(limit_));
    const auto word = [](double value) { return static_cast<std::uint32_t>(value); };
    return {word(left), word(top), word(std::ceil(right)) - word(left), word(std::ceil(bottom)) - word(top)};
}

Frame UprightImage::cut(const Frame& frame, bool on_device, const sconce_rect& part, bool video_range, Stream& stream,
                        std::shared_ptr<void>& pixels) const {
    // With a pixel more on each side, for the interpolation.
    const sconce_rect bounds = bounds_in_frame(part);
    const std::uint32_t left = std::max(bounds.x, limit_.x + 1) - 1;
    const std::uint32_t top = std::max(bounds.y, limit_.y + 1) - 1;
    Frame source = cut_out(frame, {left, top, std::min(bounds.x + bounds.width + 1, limit_.x + limit_.width) - left,
                                   std::min(bounds.y + bounds.height + 1, limit_.y + limit_.height) - top});
    source.reference.reset();
    Scratch uploaded;
    if (!on_device) source = upload(stream, source, uploaded);

    const PixelFormat& given = *frame.format;
    const PixelFormat& format = plain_format(given);
    const std::uint64_t row_bytes = format.bytes(part.width);
    pixels = stream.allocate(row_bytes * part.height);
    const Vertex first = to_frame(Vertex{part.x + 0.5, part.y + 0.5});
    const auto warp = [&]<class Source, class T>(const Source& levels, T /*zero*/) {
        launch_grid(stream, static_cast<int>(part.width), static_cast<int>(part.height),
                    Warp<Source, T>{levels, static_cast<int>(source.roi.width), static_cast<int>(source.roi.height),
                                    first.x - 0.5 - left, first.y - 0.5 - top, cos_, sin_, static_cast<int>(part.width),
                                    format.samples, static_cast<T*>(pixels.get())});
    };
    const Scaled any{camera_of(source, {.video_range = video_range}), {}, nullptr, false, false};
    if (given.is_float()) {
        warp(any, float{});
    } else if (given.depth > 8) {
        warp(any, std::uint16_t{});
    } else if (given.arrangement == Arrangement::interleaved) {
        warp(bytes_of(any.camera), std::uint8_t{});
    } else {
        warp(any, std::uint8_t{});
    }

    Frame upright{&format, width_, height_, part, false, {}, frame.significant_bits, frame.tag};
    if (upright.significant_bits == 0 && given.depth < format.depth)
        upright.significant_bits = static_cast<std::uint32_t>(given.depth);
    upright.planes[0] = {static_cast<const std::byte*>(pixels.get()), static_cast<std::int64_t>(row_bytes), row_bytes,
                         part.height};
    return upright;
}

void UprightImage::move_box(Item& box) const {
    for (Keypoint& point : box.keypoints) {
        const Vertex moved = to_frame(Vertex{box.x + point.x, box.y + point.y});
        point.x = moved.x - box.x;
        point.y = moved.y - box.y;
    }
    set_rotated(box, to_frame(rect_of(box)), bounds_of(limit_));
}

/// It stays one region with its own area and score, which tracing a turned mask would not ensure for a thin one.
void UprightImage::move_region(Item& region) const {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> pixels;
    const auto pixel_at = [&](const Vertex& point) {
        const auto within = [](double at, std::uint32_t first, std::uint32_t size) {
            return static_cast<std::uint32_t>(std::clamp<double>(at, first, first + size - 1));
        };
        return std::pair(within(point.y, limit_.y, limit_.height), within(point.x, limit_.x, limit_.width));
    };
    const Vertices rim = rim_of(region);
    for (std::size_t i = 0; i < rim.size(); ++i) {
        const Vertex a = to_frame(rim[i]);
        const Vertex b = to_frame(rim[(i + 1) % rim.size()]);
        pixels.push_back(pixel_at(a));
        // Diagonal neighbours may land two pixels apart.
        if (std::max(std::abs(std::floor(a.x) - std::floor(b.x)), std::abs(std::floor(a.y) - std::floor(b.y))) > 1)
            pixels.push_back(pixel_at({(a.x + b.x) / 2, (a.y + b.y) / 2}));
    }
    const Vertex centroid = to_frame(Vertex{region.x + region.centroid_x, region.y + region.centroid_y});
    std::vector<PixelRun> runs = runs_of(std::move(pixels));
    const auto real = [](std::int64_t value) { return static_cast<double>(value); };
    set_bounds(region, {real(std::ranges::min(runs, {}, &PixelRun::begin).begin), real(runs.front().y),
                        real(std::ranges::max(runs, {}, &PixelRun::end).end), real(runs.back().y + 1)});
    measure(std::move(runs), region);
    region.centroid_x = centroid.x - region.x;
    region.centroid_y = centroid.y - region.y;
}

void UprightImage::move_to_frame(ResultBlock& found, const Arena& box_masks) const {
    if (found.regions) {
        for (Item& region : *found.regions) move_region(region);
    }
    if (found.boxes) {
        for (Item& box : *found.boxes) move_box(box);
    }
    if (!found.box_masks) return;
    for (BoxMaskBlock& mask : *found.box_masks) {
        const std::span<const std::byte> own = box_masks.bytes_of(mask.data);
        const sconce_rect bounds = own.empty() ? sconce_rect{} : bounds_in_frame(mask.bounds);
        const std::uint64_t bytes = std::uint64_t{bounds.width} * bounds.height;
        const HostBuffer turned = bytes > 0 ? box_masks.memory()(bytes, Purpose::output) : HostBuffer{};
        std::fill(turned.bytes.begin(), turned.bytes.end(), std::byte{0});
        for_each_pixel(mask.bounds, [&](std::size_t x, std::size_t y, std::size_t index) {
            turned.bytes[(y - bounds.y) * bounds.width + x - bounds.x] = own[index];
        });
        mask = {bounds, turned.span};
    }
}

}  // namespace sconce
