// The stored samples of a DICOM file's frames, whatever they mean.
#pragma once

#include <opencv2/core.hpp>
#include <string_view>
#include <vector>

namespace sconce::dicom {

struct Header;

enum class Photometric { white_is_zero, black_is_zero, palette, rgb, ybr };

/// What all the frames share, which DICOM calls the Image Pixel Module.
struct PixelModule {
    cv::Size size;
    int channels = 1;
    int bits_allocated = 0, bits_stored = 0;
    bool is_signed = false, is_planar = false;
    bool is_subsampled = false;  ///< Two pixels share a colour, unless they are compressed.
    Photometric photometric = Photometric::black_is_zero;
};

struct Samples {
    cv::Mat values;  ///< Interleaved.
    int bits = 0;    ///< How many low bits of each integer count.
    bool is_ybr = false;
};

/// Finds each frame's bytes once, and fails unless the file holds exactly `count` frames.
class PixelData {
public:
    PixelData(const Header& header, const PixelModule& layout, std::uint32_t count);

    /// The values are in the smallest type that holds them.
    Samples read(std::uint32_t index) const;

private:
    void check_native_size(std::uint32_t count);
    void find_fragments(std::string_view items, std::uint32_t count);
    Samples read_native(std::uint32_t index) const;

    PixelModule layout_;
    bool is_float_ = false, is_rle_ = false;

    std::string_view native_;
    std::uint64_t frame_bits_ = 0;
    std::size_t byte_swap_ = 0;  ///< The bits to flip in a byte's place, for little-endian order.

    std::vector<std::string_view> fragments_;
    std::vector<std::size_t> frame_starts_;  ///< Each frame's first fragment, and then their number.
};

/// Samples of that many bits, in an unsigned type or else in CV_32S.
cv::Mat allocate_samples(const PixelModule& layout, int bits);

/// These give the bits of each sample as they are, with no sign. `frame` is that of any JPEG, JPEG-LS or JPEG 2000.
Samples decompress(std::string frame, const PixelModule& layout);
Samples decompress_rle(std::string frame, const PixelModule& layout);
Samples decompress_jpeg_2000(std::string_view frame, const PixelModule& layout);

/// Fails unless a compressed frame is what the header says.
void check_frame_size(const PixelModule& layout, std::uint64_t width, std::uint64_t height, std::uint64_t channels);

/// From one plane after another.
cv::Mat interleave(const cv::Mat& planes);

}  // namespace sconce::dicom
