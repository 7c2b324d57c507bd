#include "image/dicom/levels.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "image/container.hpp"

namespace sconce::dicom {
namespace {

constexpr std::size_t most_entries = 65536;

std::vector<std::uint16_t> numbers_in(std::string_view data, std::size_t size) {
    std::vector<std::uint16_t> numbers(data.size() / size);
    for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] = static_cast<std::uint16_t>(FileView(data, false).number(i * size, size));
    return numbers;
}

/// A segment is its kind, its length, and then its entries or the end of its ramp.
std::vector<std::uint16_t> expand_segments(const std::vector<std::uint16_t>& words) {
    std::vector<std::uint16_t> entries;
    for (std::size_t at = 0; at + 2 < words.size() && entries.size() < most_entries;) {
        const std::size_t kind = words[at], length = words[at + 1];
        at += 2;
        if (kind == 0 && length <= words.size() - at) {
            for (std::size_t i = 0; i < length; ++i) entries.push_back(words[at++]);
        } else if (kind == 1 && !entries.empty()) {
            const double from = entries.back(), step = (words[at++] - from) / static_cast<double>(length);
            for (std::size_t i = 1; i <= length; ++i)
                entries.push_back(cv::saturate_cast<std::uint16_t>(from + step * static_cast<double>(i)));
        } else {
            fail(SCONCE_ERROR_UNSUPPORTED,
                 "the DICOM palette has an indirect or damaged segment. Save the file as RGB");
        }
    }
    return entries;
}

/// A row at a time, so that the frame is never held as doubles.
template <class T, class Function>
cv::Mat_<T> map_values(const cv::Mat& values, const Function& function) {
    cv::Mat_<T> mapped(values.size());
    cv::Mat row;
    for (int y = 0; y < values.rows; ++y) {
        values.row(y).convertTo(row, CV_64F);
        std::transform(row.ptr<double>(), row.ptr<double>() + row.cols, mapped[y], function);
    }
    return mapped;
}

double modality_value(double stored, const GreyLevels& levels) {
    return levels.modality_table ? (*levels.modality_table)(stored) : stored * levels.slope + levels.intercept;
}

bool is_plain(const PixelModule& layout, const GreyLevels& levels) {
    return !layout.is_signed && layout.bits_stored <= 16 && !levels.modality_table && levels.slope == 1 &&
           levels.intercept == 0;
}

/// The lowest value that the frame could have, plus the highest. Less a value, it gives the inverse.
double sum_of_ends(const PixelModule& layout, const GreyLevels& levels) {
    if (levels.modality_table) return levels.modality_table->highest();
    return (layout.is_signed ? -1 : std::ldexp(1, layout.bits_stored) - 1) * levels.slope + 2 * levels.intercept;
}

VoiWindow window_around_all(const Samples& samples, const PixelModule& layout, const GreyLevels& levels) {
    double low = 0;
    double high = UINT8_MAX;
    if (!is_plain(layout, levels) || layout.bits_stored != 8) {
        const auto value = [&](double stored) { return static_cast<float>(modality_value(stored, levels)); };
        cv::minMaxIdx(map_values<float>(samples.values, value), &low, &high);
    }
    return {(low + high) / 2, high - low};
}

/// From 0 to 1.
double brightness(double value, const VoiWindow& window) {
    if (window.is_sigmoid) return 1 / (1 + std::exp(-4 * (value - window.center) / window.width));
    if (window.width == 0) return value > window.center ? 1 : 0;
    return std::clamp((value - window.center) / window.width + 0.5, 0.0, 1.0);
}

/// Rounded as pydicom rounds.
void ybr_to_rgb(cv::Mat_<cv::Vec3b> pixels) {
    const auto level = [](float value) { return static_cast<uchar>(std::clamp(value + 0.5F, 0.0F, 255.0F)); };
    constexpr auto blue_in_green = static_cast<float>(-0.114 * 1.772 / 0.587);
    constexpr auto red_in_green = static_cast<float>(-0.299 * 1.402 / 0.587);
    for (int y = 0; y < pixels.rows; ++y) {
        std::for_each(pixels[y], pixels[y] + pixels.cols, [&](cv::Vec3b& pixel) {
            const float luma = pixel[0];
            const auto blue = static_cast<float>(pixel[1] - 128), red = static_cast<float>(pixel[2] - 128);
            pixel = {level(luma + 1.402F * red), level(luma + blue_in_green * blue + red_in_green * red),
                     level(luma + 1.772F * blue)};
        });
    }
}

}  // namespace

LookupTable LookupTable::read(std::string_view descriptor, std::string_view data, bool has_signed_input,
                              bool is_segmented) {
    const std::vector<std::uint16_t> facts = numbers_in(descriptor, 2);
    if (facts.size() != 3 || facts[2] < 1 || facts[2] > 16) fail_as_damaged("a DICOM lookup table is not described");
    const std::size_t count = facts[0] == 0 ? most_entries : facts[0];
    const bool has_bytes = is_segmented ? facts[2] == 8 : data.size() == count + count % 2;
    LookupTable table{has_signed_input ? static_cast<std::int16_t>(facts[1]) : facts[1], has_bytes ? 8 : facts[2],
                      numbers_in(data, has_bytes ? 1 : 2)};
    if (is_segmented) table.entries = expand_segments(table.entries);
    if (table.entries.size() < count) fail_as_damaged("a DICOM lookup table is cut off");
    table.entries.resize(count);
    if (std::ranges::max(table.entries) > table.highest()) table.bits = 16;
    return table;
}

std::uint16_t LookupTable::operator()(double input) const {
    const double place = input - first_input;
    return place > 0 ? entries[static_cast<std::size_t>(std::min(place, static_cast<double>(entries.size() - 1)))]
                     : entries[0];
}

CodecOutput modality_values(const Samples& samples, const PixelModule& layout, const GreyLevels& levels) {
    const bool inverts = layout.photometric == Photometric::white_is_zero;
    const double ends = sum_of_ends(layout, levels);
    if (!is_plain(layout, levels)) {
        return {map_values<float>(samples.values, [&](double stored) {
            const double value = modality_value(stored, levels);
            return static_cast<float>(inverts ? ends - value : value);
        })};
    }
    // How many bits a scanner stores says nothing of the level that training took for white.
    const bool is_deep = layout.bits_stored > 8;
    CodecOutput output{{}, is_deep ? SCONCE_BITS_UNKNOWN : 0};
    samples.values.convertTo(output.pixels, is_deep ? CV_16U : CV_8U, inverts ? -1 : 1, inverts ? ends : 0);
    return output;
}

CodecOutput windowed(const Samples& samples, const PixelModule& layout, const GreyLevels& levels) {
    const VoiWindow window = levels.window ? *levels.window : window_around_all(samples, layout, levels);
    return {map_values<uchar>(samples.values, [&](double stored) {
        const double value = modality_value(stored, levels);
        if (!std::isfinite(value)) fail(SCONCE_ERROR_IMAGE, "the DICOM frame holds a NaN or an infinity");
        const double shown =
            levels.voi_table ? (*levels.voi_table)(value) / levels.voi_table->highest() : brightness(value, window);
        return cv::saturate_cast<uchar>(UINT8_MAX *
                                        (layout.photometric == Photometric::white_is_zero ? 1 - shown : shown));
    })};
}

CodecOutput through_palette(const Samples& samples, const std::array<LookupTable, 3>& rgb) {
    cv::Mat pixels = map_values<cv::Vec3w>(
        samples.values, [&](double index) { return cv::Vec3w(rgb[2](index), rgb[1](index), rgb[0](index)); });
    const auto is_deep = [](const LookupTable& table) { return std::ranges::max(table.entries) > UINT8_MAX; };
    if (std::ranges::any_of(rgb, is_deep)) return {pixels, 16};
    pixels.convertTo(pixels, CV_8U);
    return {pixels};
}

CodecOutput in_colour(const Samples& samples, const PixelModule& layout) {
    cv::Mat pixels = samples.values;
    if (samples.is_ybr) {
        if (pixels.depth() != CV_8U)
            fail(SCONCE_ERROR_UNSUPPORTED, "the DICOM file has YBR samples that are not bytes. Save it as RGB");
        ybr_to_rgb(pixels);
    }
    if (pixels.depth() != CV_8U && pixels.depth() != CV_16U) {
        pixels.convertTo(pixels, CV_32F);
        return {pixels};
    }
    if (layout.bits_stored <= 8) pixels.convertTo(pixels, CV_8U);
    cv::cvtColor(pixels, pixels, cv::COLOR_RGB2BGR);
    return {pixels, pixels.depth() == CV_16U ? static_cast<std::uint32_t>(std::min(layout.bits_stored, 16)) : 0};
}

}  // namespace sconce::dicom
