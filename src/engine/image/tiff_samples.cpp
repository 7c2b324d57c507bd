#include "image/tiff_samples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/frame.hpp"
#include "image/codecs.hpp"

namespace sconce {
namespace {

/// Turns blocks of stored rows into samples of the frame's type.
class Converter {
public:
    explicit Converter(const TiffSamples& samples) : samples_(samples) {}

    /// `stored` has a row of bytes for each row. The result has its first `count` samples.
    cv::Mat convert(const cv::Mat& stored, int count) {
        const int bits = samples_.bits;
        const auto as = [&](int depth) { return cv::Mat(stored.rows, count, depth, stored.data, stored.step); };
        if (bits % 8 != 0) return bits < 8 ? unpack<uchar>(stored, count) : unpack<ushort>(stored, count);
        if (samples_.depth() != CV_32F) return as(samples_.depth());
        const bool is_signed = samples_.format == SAMPLEFORMAT_INT;
        if (bits <= 16) {
            cv::Mat floats;
            as(is_signed ? (bits == 8 ? CV_8S : CV_16S) : CV_16F).convertTo(floats, CV_32F);
            return floats;
        }
        if (samples_.format == SAMPLEFORMAT_IEEEFP) return bits == 32 ? as(CV_32F) : narrow<double>(stored, count);
        if (is_signed) return bits == 32 ? narrow<std::int32_t>(stored, count) : narrow<std::int64_t>(stored, count);
        return bits == 32 ? narrow<std::uint32_t>(stored, count) : narrow<std::uint64_t>(stored, count);
    }

    /// Fails if rounding to floats has cost more than a level of 12 bits would.
    void check_precision() const {
        if (high_ <= low_ || error_ <= (high_ - low_) / 4096) return;
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF's values lie from ", low_, " to ", high_,
             ", which 32-bit floats cannot tell apart well. Subtract an offset or divide them, and save it again");
    }

private:
    /// One sample after another, from the highest bit of each byte down.
    template <class T>
    cv::Mat unpack(const cv::Mat& stored, int count) const {
        const int bits = samples_.bits;
        cv::Mat_<T> levels(stored.rows, count);
        for (int y = 0; y < stored.rows; ++y) {
            const uchar* next = stored.ptr(y);
            T* row = levels[y];
            std::uint32_t waiting = 0;
            for (int i = 0, held = 0; i < count; ++i) {
                for (; held < bits; held += 8) waiting = waiting << 8 | *next++;
                held -= bits;
                row[i] = static_cast<T>(waiting >> held & ((1U << bits) - 1));
            }
        }
        return levels;
    }

    template <class T>
    cv::Mat narrow(const cv::Mat& stored, int count) {
        cv::Mat_<float> floats(stored.rows, count);
        for (int y = 0; y < stored.rows; ++y) {
            for (int i = 0; i < count; ++i) {
                const auto value = static_cast<double>(stored.ptr<T>(y)[i]);
                floats(y, i) = static_cast<float>(value);
                if (!std::isfinite(value)) continue;
                low_ = std::min(low_, value);
                high_ = std::max(high_, value);
                error_ = std::max(error_, std::abs(value - floats(y, i)));
            }
        }
        return floats;
    }

    const TiffSamples& samples_;
    double low_ = std::numeric_limits<double>::max(), high_ = -low_, error_ = 0;
};

/// The size of a tile or a strip.
cv::Size block_size(const TiffFile& file, const cv::Size& image) {
    if (TIFFIsTiled(file.get()) == 0) {
        const auto rows = file.tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
        return {image.width,
                static_cast<int>(std::clamp<std::uint32_t>(rows, 1, static_cast<std::uint32_t>(image.height)))};
    }
    const std::uint64_t width = file.tag<std::uint32_t>(TIFFTAG_TILEWIDTH, 0);
    const std::uint64_t height = file.tag<std::uint32_t>(TIFFTAG_TILELENGTH, 0);
    check_size(width, height, SCONCE_ERROR_IMAGE);
    if (width * height > std::max(std::uint64_t{4} * static_cast<std::uint64_t>(image.area()), std::uint64_t{1} << 24))
        fail_as_damaged(cat("its tiles of ", width, " x ", height, " are far larger than the image"));
    return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace

TiffSamples::TiffSamples(const TiffFile& file)
    : per_pixel(file.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
      bits(file.tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
      format(file.tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT)) {
    const auto width = file.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH, 0);
    const auto height = file.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH, 0);
    check_size(width, height, SCONCE_ERROR_IMAGE);
    size = {static_cast<int>(width), static_cast<int>(height)};
    block = block_size(file, size);
    if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
    if (format > SAMPLEFORMAT_IEEEFP)
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF holds complex numbers. Save their magnitude or another real part");
    const int fewest = format == SAMPLEFORMAT_UINT ? 1 : (format == SAMPLEFORMAT_INT ? 8 : 16);
    const bool is_packed = format == SAMPLEFORMAT_UINT && bits < 16;
    if (bits < fewest || (!is_packed && bits != 8 && bits != 16 && bits != 32 && bits != 64)) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF has samples of ", bits,
             " bits. Save it with samples of 16, 32 or 64 bits");
    }
}

int TiffSamples::depth() const {
    if (format != SAMPLEFORMAT_UINT || bits > 16) return CV_32F;
    return bits > 8 ? CV_16U : CV_8U;
}

cv::Mat read_bands(const TiffFile& file, const TiffSamples& samples, const std::vector<int>& bands) {
    TIFF* tiff = file.get();
    const bool tiled = TIFFIsTiled(tiff) != 0;
    const bool planar = file.tag<std::uint16_t>(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
    const int interleaved = planar ? 1 : samples.per_pixel;
    const cv::Size block = samples.block;
    const auto row_bytes = static_cast<int>((std::int64_t{block.width} * interleaved * samples.bits + 7) / 8);
    const cv::Mat stored(block.height, row_bytes, CV_8U);
    cv::Mat pixels(samples.size, CV_MAKETYPE(samples.depth(), static_cast<int>(bands.size())));
    Converter converter(samples);

    const auto read_block = [&](const cv::Rect& place, int plane, const std::vector<int>& from_to) {
        const auto x = static_cast<std::uint32_t>(place.x);
        const auto y = static_cast<std::uint32_t>(place.y);
        const auto sample = static_cast<std::uint16_t>(plane);
        const tmsize_t wanted = tmsize_t{row_bytes} * (tiled ? block.height : place.height);
        file.check(wanted ==
                   (tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, sample), stored.data, wanted)
                          : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, sample), stored.data, wanted)));
        // A few rows at a time, so that a single strip is not held a third time.
        constexpr int step = 64;
        for (int top = 0; top < place.height; top += step) {
            const cv::Range rows(top, std::min(top + step, place.height));
            cv::Mat target = pixels(place).rowRange(rows);
            cv::mixChannels(converter.convert(stored.rowRange(rows), place.width * interleaved).reshape(interleaved),
                            target, from_to);
        }
    };
    for (int plane = 0; plane < (planar ? samples.per_pixel : 1); ++plane) {
        std::vector<int> from_to;
        for (int channel = 0; channel < pixels.channels(); ++channel) {
            const int band = bands[static_cast<std::size_t>(channel)];
            if (!planar || band == plane) from_to.insert(from_to.end(), {band - plane, channel});
        }
        for (int y = 0; y < pixels.rows && !from_to.empty(); y += block.height) {
            for (int x = 0; x < pixels.cols; x += block.width)
                read_block(cv::Rect({x, y}, block) & cv::Rect({}, pixels.size()), plane, from_to);
        }
    }
    converter.check_precision();
    return pixels;
}

}  // namespace sconce
