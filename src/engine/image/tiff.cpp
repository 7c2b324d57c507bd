// What a TIFF's samples mean.
#include <algorithm>
#include <limits>
#include <mutex>
#include <opencv2/imgproc.hpp>
#include <span>

#include "image/codecs.hpp"
#include "image/tiff_samples.hpp"

namespace sconce {
namespace {

/// Far more than colour and alpha take.
constexpr int most_samples = 8;

[[noreturn]] void refuse_bands(std::size_t count) {
    fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF has ", count,
         " bands, but a model's frames have one or three. Save the bands that the model takes as a file of their own, "
         "or pass them all as a tensor");
}

/// The samples that are not marked as alpha.
std::vector<int> bands_of(const TiffFile& file, const TiffSamples& samples) {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    std::vector<int> bands;
    for (int sample = 0; sample < samples.per_pixel; ++sample) {
        const int extra = sample - (samples.per_pixel - count);
        if (sample == 0 || extra < 0 || kinds[extra] == EXTRASAMPLE_UNSPECIFIED) bands.push_back(sample);
    }
    if (samples.per_pixel > most_samples) refuse_bands(static_cast<std::size_t>(samples.per_pixel));
    return bands;
}

/// Brings levels of under 8 bits to 0..255.
CodecOutput at_own_depth(const cv::Mat& pixels, int bits) {
    if (bits < 8) pixels.convertTo(pixels, CV_8U, 255.0 / ((1 << bits) - 1));
    return {pixels, bits > 8 && bits < 16 ? static_cast<std::uint32_t>(bits) : 0};
}

/// A fourth sample of RGB that has no stated kind is padding if it never changes, and otherwise a band.
void check_is_padding(const TiffFile& file, const TiffSamples& samples, int sample) {
    double low = 0;
    double high = 0;
    cv::minMaxIdx(read_bands(file, samples, {sample}), &low, &high);
    if (low != high) refuse_bands(4);
}

CodecOutput read_grey_or_rgb(const TiffFile& file, const TiffSamples& samples, int photometric) {
    std::vector<int> bands = bands_of(file, samples);
    // A writer that names no extra sample at all, as OpenCV's, means alpha.
    if (photometric == PHOTOMETRIC_RGB && bands.size() == 4) {
        if (!file.lacks_extra_samples()) check_is_padding(file, samples, bands[3]);
        bands.pop_back();
    }
    if (bands.size() != 1 && bands.size() != 3) refuse_bands(bands.size());
    if (samples.depth() != CV_32F) std::reverse(bands.begin(), bands.end());
    CodecOutput stored = at_own_depth(read_bands(file, samples, bands), samples.bits);
    // Python's libraries leave deeper samples as they are.
    if (photometric == PHOTOMETRIC_MINISWHITE && samples.depth() == CV_8U)
        cv::bitwise_not(stored.pixels, stored.pixels);
    return stored;
}

CodecOutput read_palette(const TiffFile& file, const TiffSamples& samples) {
    std::array<const std::uint16_t*, 3> bgr{};
    file.check(TIFFGetField(file.get(), TIFFTAG_COLORMAP, &bgr[2], &bgr[1], &bgr[0]) != 0);
    std::vector<cv::Vec3b> palette(std::size_t{1} << samples.bits);
    // Some writers give colours of 8 bits, where the standard has 16.
    const bool is_deep = std::ranges::any_of(bgr, [&](const std::uint16_t* levels) {
        return std::ranges::max(std::span(levels, palette.size())) > UINT8_MAX;
    });
    for (std::size_t id = 0; id < palette.size(); ++id) {
        const auto level = [&](const std::uint16_t* levels) {
            return static_cast<uchar>(levels[id] >> (is_deep ? 8 : 0));
        };
        palette[id] = {level(bgr[0]), level(bgr[1]), level(bgr[2])};
    }
    const cv::Mat ids = read_bands(file, samples, {0});
    cv::Mat_<cv::Vec3b> pixels(ids.size());
    for (int y = 0; y < ids.rows; ++y) {
        for (int x = 0; x < ids.cols; ++x)
            pixels(y, x) = palette[ids.depth() == CV_8U ? ids.at<uchar>(y, x) : ids.at<ushort>(y, x)];
    }
    return {pixels};
}

/// With no colour profile, and rounded as Pillow rounds.
template <class T>
CodecOutput read_cmyk(const TiffFile& file, const TiffSamples& samples) {
    constexpr std::uint32_t white = std::numeric_limits<T>::max();
    const cv::Mat_<cv::Vec<T, 4>> inks = read_bands(file, samples, {2, 1, 0, 3});
    cv::Mat_<cv::Vec<T, 3>> pixels(inks.size());
    std::transform(inks.begin(), inks.end(), pixels.begin(), [](const cv::Vec<T, 4>& ink) {
        const std::uint32_t light = white - ink[3];
        const auto left = [&](int c) { return static_cast<T>(light - (ink[c] * light + white / 2) / white); };
        return cv::Vec<T, 3>(left(0), left(1), left(2));
    });
    return {pixels, 8 * sizeof(T)};
}

/// YCbCr, Lab and the like, which libtiff itself converts.
CodecOutput read_converted(const TiffFile& file, const TiffSamples& samples, int photometric) {
    std::array<char, 1024> why_not{};  // the size that libtiff takes
    if (samples.depth() != CV_8U || TIFFRGBAImageOK(file.get(), why_not.data()) == 0) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF has colour space ", photometric, " with ", samples.per_pixel,
             " samples of ", samples.bits, " bits, which Sconce does not read. Save it as grey or RGB");
    }
    cv::Mat pixels(samples.size, CV_8UC4);
    // Asking for the file's own orientation leaves the rows as they are stored.
    file.check(TIFFReadRGBAImageOriented(file.get(), static_cast<std::uint32_t>(pixels.cols),
                                         static_cast<std::uint32_t>(pixels.rows), pixels.ptr<std::uint32_t>(),
                                         file.tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT), 1) != 0);
    cv::cvtColor(pixels, pixels, cv::COLOR_RGBA2BGR);
    return {pixels};
}

CodecOutput read_pixels(const TiffFile& file) {
    const TiffSamples samples(file);
    const auto compression = file.tag<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (TIFFIsCODECConfigured(compression) == 0) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF has compression ", compression,
             ", which this libtiff does not read. Save it with Deflate or LZW");
    }
    const int photometric = file.tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (photometric <= PHOTOMETRIC_RGB) return read_grey_or_rgb(file, samples, photometric);
    if (photometric == PHOTOMETRIC_PALETTE && samples.depth() != CV_32F) return read_palette(file, samples);
    if (photometric == PHOTOMETRIC_SEPARATED && samples.format == SAMPLEFORMAT_UINT &&
        file.tag<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK) {
        const std::vector<int> bands = bands_of(file, samples);
        if (bands.size() != 4) refuse_bands(bands.size());
        if (samples.bits == 8) return read_cmyk<uchar>(file, samples);
        if (samples.bits == 16) return read_cmyk<ushort>(file, samples);
    }
    return read_converted(file, samples, photometric);
}

}  // namespace

Pages open_tiff(std::string_view bytes) {
    const auto file = std::make_shared<TiffFile>(bytes);
    // Only the first page describes a stack.
    return {file->page_count(), [file, mutex = std::make_shared<std::mutex>(),
                                 pixel_size = physical_pixel_size(*file)](std::uint32_t index) {
                const std::lock_guard lock(*mutex);
                file->go_to_page(index);
                CodecOutput stored = read_pixels(*file);
                stored.orientation = file->tag<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
                stored.pixel_size = pixel_size;
                return stored;
            }};
}

}  // namespace sconce
