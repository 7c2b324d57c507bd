// A video buffer as a frame for Sconce.
#pragma once

#include <gst/video/video.h>

#include <sconce/sconce.hpp>
#include <string>
#include <vector>

#include "owned.hpp"

namespace sconce::gst {

/// What fixed caps say about their buffers.
struct VideoFormat {
    /// Throws for caps that the element does not take. `stated_bits` is the element's significant-bits.
    VideoFormat(GstCaps* caps, std::uint32_t stated_bits);

    GstVideoInfo info{};             // for Bayer, that of grey with the same samples
    std::string mosaic;              // the colours of Bayer's top left square, such as "rggb", or empty
    std::uint32_t pixel_format = 0;  // 0: Sconce cannot read it as it is
    std::uint32_t significant_bits = 0;
};

/// A buffer, mapped for reading. Throws unless every row lies inside it.
class MappedFrame {
public:
    MappedFrame(const VideoFormat& format, GstBuffer* buffer);
    MappedFrame(const MappedFrame&) = delete;
    MappedFrame& operator=(const MappedFrame&) = delete;
    ~MappedFrame() { gst_buffer_unmap(buffer_, &map_); }

    /// Valid as long as this and `scratch`, which holds the pixels if they had to be converted.
    sconce_frame frame(std::vector<std::uint8_t>& scratch) const;

    /// Writes the picture as BGRx without padding.
    void to_colour(std::uint8_t* target) const;

private:
    void demosaic_or_scale(std::uint8_t* target) const;

    const VideoFormat& format_;
    GstBuffer* buffer_;
    // NOLINTBEGIN(bugprone-invalid-enum-default-initialization): no flag is set until it is mapped
    GstMapInfo map_{};
    GstVideoFrame view_{};  // with the buffer's own strides
    // NOLINTEND(bugprone-invalid-enum-default-initialization)
    sconce_plane planes_[GST_VIDEO_MAX_PLANES]{};
};

}  // namespace sconce::gst
