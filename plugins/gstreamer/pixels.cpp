#include "pixels.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "base/text.hpp"

namespace sconce::gst {
namespace {

struct Mosaic {
    std::string_view order;
    std::uint32_t bytes, words;
};

constexpr std::array<Mosaic, 4> mosaics{{{"rggb", SCONCE_PIXEL_BAYER_RG8, SCONCE_PIXEL_BAYER_RG16},
                                         {"grbg", SCONCE_PIXEL_BAYER_GR8, SCONCE_PIXEL_BAYER_GR16},
                                         {"gbrg", SCONCE_PIXEL_BAYER_GB8, SCONCE_PIXEL_BAYER_GB16},
                                         {"bggr", SCONCE_PIXEL_BAYER_BG8, SCONCE_PIXEL_BAYER_BG16}}};

[[noreturn]] void refuse(const auto&... parts) { throw Exception(SCONCE_ERROR_FRAME, cat(parts...).c_str()); }

std::uint32_t pixel_format_of(const GstVideoInfo& info, bool names_colorimetry) {
    // Sconce reads YUV as cameras send it. Where the caps say how it is coded, GStreamer converts it by that.
    const bool as_from_a_camera = !names_colorimetry && info.width % 2 == 0;
    switch (GST_VIDEO_INFO_FORMAT(&info)) {
        case GST_VIDEO_FORMAT_GRAY8:
            return SCONCE_PIXEL_MONO8;
        case GST_VIDEO_FORMAT_GRAY16_LE:
            return SCONCE_PIXEL_MONO16;
        case GST_VIDEO_FORMAT_RGB:
            return SCONCE_PIXEL_RGB8;
        case GST_VIDEO_FORMAT_BGR:
            return SCONCE_PIXEL_BGR8;
        case GST_VIDEO_FORMAT_RGBx:
        case GST_VIDEO_FORMAT_RGBA:
            return SCONCE_PIXEL_RGBA8;
        case GST_VIDEO_FORMAT_BGRx:
        case GST_VIDEO_FORMAT_BGRA:
            return SCONCE_PIXEL_BGRA8;
        case GST_VIDEO_FORMAT_RGBP:
        case GST_VIDEO_FORMAT_BGRP:
        case GST_VIDEO_FORMAT_GBR:
            return SCONCE_PIXEL_RGB8_PLANAR;
        case GST_VIDEO_FORMAT_YUY2:
            return as_from_a_camera ? SCONCE_PIXEL_YUV422_8 : 0;
        case GST_VIDEO_FORMAT_UYVY:
            return as_from_a_camera ? SCONCE_PIXEL_YUV422_8_UYVY : 0;
        default:
            return 0;
    }
}

/// The bytes of one row of a plane, and the number of its rows.
std::pair<std::int64_t, std::int64_t> extent_of(const GstVideoInfo& info, guint plane) {
    std::int64_t bytes = 0, rows = 0;
    for (guint part = 0; part < GST_VIDEO_INFO_N_COMPONENTS(&info); ++part) {
        if (GST_VIDEO_INFO_COMP_PLANE(&info, part) != plane) continue;
        bytes = std::max(bytes, std::int64_t{GST_VIDEO_INFO_COMP_WIDTH(&info, part)} * info.finfo->pixel_stride[part]);
        rows = GST_VIDEO_INFO_COMP_HEIGHT(&info, part);
    }
    return {bytes, rows};
}

/// With the strides and offsets of the buffer's video meta, or else GStreamer's usual ones, which pad rows to 4 bytes.
GstVideoInfo layout_of(const VideoFormat& format, GstBuffer* buffer) {
    GstVideoInfo info = format.info;
    if (const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer)) {
        std::copy_n(meta->stride, GST_VIDEO_MAX_PLANES, info.stride);
        std::copy_n(meta->offset, GST_VIDEO_MAX_PLANES, info.offset);
    } else if (!format.mosaic.empty()) {  // GStreamer has no rule for Bayer, and some sources do not pad it
        const auto [bytes, rows] = extent_of(info, 0);
        if (gst_buffer_get_size(buffer) == static_cast<gsize>(bytes * rows)) info.stride[0] = static_cast<gint>(bytes);
    }
    return info;
}

}  // namespace

VideoFormat::VideoFormat(GstCaps* caps, std::uint32_t stated_bits) {
    const GstStructure* fields = gst_caps_get_structure(caps, 0);
    const char* format = gst_structure_get_string(fields, "format");
    const std::string name = format != nullptr ? format : "";
    if (!gst_structure_has_name(fields, "video/x-bayer")) {
        if (!gst_video_info_from_caps(&info, caps)) refuse("these caps do not describe a " + name + " frame");
        pixel_format = pixel_format_of(info, gst_structure_has_field(fields, "colorimetry"));
        significant_bits = pixel_format == SCONCE_PIXEL_MONO16 ? stated_bits : 0;
        return;
    }
    mosaic = name.substr(0, 4);
    const auto* known = std::ranges::find(mosaics, mosaic, &Mosaic::order);
    const bool is_deep = name.size() > mosaic.size();
    gint width = 0, height = 0;
    gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, nullptr);
    if (known == mosaics.end() ||
        !gst_video_info_set_format(&info, is_deep ? GST_VIDEO_FORMAT_GRAY16_LE : GST_VIDEO_FORMAT_GRAY8, width, height))
        refuse("these caps do not describe a " + name + " frame");
    pixel_format = is_deep ? known->words : known->bytes;
    if (is_deep) significant_bits = name.ends_with("16le") ? stated_bits : std::stoul(name.substr(mosaic.size()));
}

MappedFrame::MappedFrame(const VideoFormat& format, GstBuffer* buffer) : format_(format), buffer_(buffer) {
    view_.info = layout_of(format, buffer);
    const GstVideoInfo& info = view_.info;
    const auto size = static_cast<std::int64_t>(gst_buffer_get_size(buffer));
    std::array<std::int64_t, GST_VIDEO_MAX_PLANES> lowest{};
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info); ++plane) {
        const auto [bytes, rows] = extent_of(info, plane);
        const std::int64_t stride = info.stride[plane], span = std::abs(stride) * (rows - 1);
        const auto top = static_cast<std::int64_t>(std::min<gsize>(info.offset[plane], size));
        lowest[plane] = stride < 0 ? top - span : top;
        if (std::abs(stride) < bytes || lowest[plane] < 0 || lowest[plane] + span + bytes > size) {
            refuse("a buffer of ", size, " bytes does not hold ", rows, " rows of ", bytes, " bytes at a stride of ",
                   stride, " from offset ", info.offset[plane], ". Check the caps against the source");
        }
        planes_[plane] = {nullptr, static_cast<std::uint64_t>(span + bytes), stride};
    }
    if (!gst_buffer_map(buffer, &map_, GST_MAP_READ)) refuse("the buffer cannot be read. It must be in system memory");
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&info); ++plane) {
        view_.data[plane] = map_.data + info.offset[plane];
        planes_[plane].data = map_.data + lowest[plane];
    }
}

sconce_frame MappedFrame::frame(std::vector<std::uint8_t>& scratch) const {
    const auto width = static_cast<std::uint32_t>(view_.info.width),
               height = static_cast<std::uint32_t>(view_.info.height);
    if (format_.pixel_format == 0) {
        scratch.resize(std::size_t{4} * width * height);
        to_colour(scratch.data());
        return sconce::frame(scratch.data(), scratch.size(), width, height, SCONCE_PIXEL_BGRA8);
    }
    sconce_frame frame = sconce::frame(nullptr, 0, width, height, format_.pixel_format);
    for (guint colour = 0; colour < GST_VIDEO_INFO_N_PLANES(&view_.info); ++colour)
        frame.planes[colour] = planes_[GST_VIDEO_INFO_COMP_PLANE(&view_.info, colour)];
    frame.significant_bits = format_.significant_bits;
    return frame;
}

void MappedFrame::to_colour(std::uint8_t* target) const {
    if (GST_VIDEO_INFO_IS_GRAY(&view_.info)) return demosaic_or_scale(target);
    GstVideoFrame converted{};  // NOLINT(bugprone-invalid-enum-default-initialization): it is never mapped
    gst_video_info_set_format(&converted.info, GST_VIDEO_FORMAT_BGRx, view_.info.width, view_.info.height);
    converted.info.interlace_mode = view_.info.interlace_mode;
    converted.info.fps_n = view_.info.fps_n;
    converted.info.fps_d = view_.info.fps_d;
    converted.data[0] = target;
    const Owned<GstVideoConverter, gst_video_converter_free> converter(
        gst_video_converter_new(&view_.info, &converted.info, nullptr));
    if (!converter) refuse(std::string(GST_VIDEO_INFO_NAME(&view_.info)) + " cannot be converted to BGRx");
    gst_video_converter_frame(converter.get(), &view_, &converted);
}

/// Only for display: a Bayer pixel takes each colour from its own 2 x 2 square.
void MappedFrame::demosaic_or_scale(std::uint8_t* target) const {
    const int width = view_.info.width, height = view_.info.height;
    const bool is_deep = GST_VIDEO_INFO_FORMAT(&view_.info) == GST_VIDEO_FORMAT_GRAY16_LE;
    const unsigned bits = format_.significant_bits != 0 ? format_.significant_bits : 16;
    const int square = format_.mosaic.empty() ? ~0 : ~1;
    for (int channel = 0; channel < 3; ++channel) {
        const auto site = static_cast<int>(format_.mosaic.empty() ? 0 : format_.mosaic.find("bgr"[channel]));
        std::uint8_t* next = target + channel;
        for (int y = 0; y < height; ++y) {
            const std::ptrdiff_t from_row = std::min((y & square) + site / 2, height - 1);
            const auto* row = static_cast<const std::uint8_t*>(view_.data[0]) + from_row * view_.info.stride[0];
            for (int x = 0; x < width; ++x, next += 4) {
                const std::ptrdiff_t from = std::min((x & square) + site % 2, width - 1);
                *next = is_deep ? std::min(unsigned{GST_READ_UINT16_LE(row + 2 * from)} << 8 >> bits, 255U) : row[from];
                if (channel == 2) next[1] = 255;
            }
        }
    }
}

}  // namespace sconce::gst
