#include "image/dicom/samples.hpp"

#include <dcmtk/dcmdata/dcuid.h>

#include <algorithm>
#include <span>

#include "image/codecs.hpp"
#include "image/container.hpp"
#include "image/dicom/header.hpp"

namespace sconce::dicom {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t undefined_length = UINT32_MAX;

bool starts_a_frame(std::string_view fragment) {
    return fragment.starts_with("\xFF\xD8\xFF") || fragment.starts_with("\xFF\x4F\xFF\x51") ||
           fragment.starts_with("\0\0\0\x0CjP"sv);
}

/// The bits above the stored ones may hold anything. They become zero, or the sign.
template <class Unsigned, class Signed>
void keep_low_bits(cv::Mat& values, int bits, bool is_signed) {
    const int spare = 8 * static_cast<int>(sizeof(Unsigned)) - bits;
    if (spare == 0) return;
    for (Unsigned& value : std::span(values.ptr<Unsigned>(), values.total() * values.channels())) {
        const auto high = static_cast<Unsigned>(value << spare);
        value = static_cast<Unsigned>(is_signed ? static_cast<Unsigned>(static_cast<Signed>(high) >> spare)
                                                : high >> spare);
    }
}

cv::Mat as_numbers(cv::Mat values, int bits, bool is_signed) {
    const int depth = values.depth();
    if (depth == CV_8U) keep_low_bits<std::uint8_t, std::int8_t>(values, bits, is_signed);
    if (depth == CV_16U) keep_low_bits<std::uint16_t, std::int16_t>(values, bits, is_signed);
    if (depth == CV_32S) keep_low_bits<std::uint32_t, std::int32_t>(values, bits, is_signed);
    if (depth == CV_32S && !is_signed) {
        cv::Mat wide(values.size(), CV_64FC(values.channels()));
        std::copy_n(values.ptr<std::uint32_t>(), values.total() * values.channels(), wide.ptr<double>());
        return wide;
    }
    if (depth == CV_32S || !is_signed) return values;
    const int type = CV_MAKETYPE(depth == CV_8U ? CV_8S : CV_16S, values.channels());
    return cv::Mat(values.size(), type, values.data).clone();
}

}  // namespace

cv::Mat allocate_samples(const PixelModule& layout, int bits) {
    return {layout.size, CV_MAKETYPE(bits <= 8 ? CV_8U : (bits <= 16 ? CV_16U : CV_32S), layout.channels)};
}

void check_frame_size(const PixelModule& layout, std::uint64_t width, std::uint64_t height, std::uint64_t channels) {
    if (std::cmp_equal(width, layout.size.width) && std::cmp_equal(height, layout.size.height) &&
        std::cmp_equal(channels, layout.channels))
        return;
    fail_as_damaged(cat("its DICOM header says ", layout.size.width, " x ", layout.size.height, " x ", layout.channels,
                        ", but its compressed frame is ", width, " x ", height, " x ", channels));
}

cv::Mat interleave(const cv::Mat& planes) {
    std::vector<cv::Mat> each;
    each.reserve(static_cast<std::size_t>(planes.channels()));
    for (int i = 0; i < planes.channels(); ++i)
        each.emplace_back(planes.size(), planes.depth(),
                          planes.data + planes.total() * planes.elemSize1() * each.size());
    cv::Mat merged;
    cv::merge(each, merged);
    return merged;
}

PixelData::PixelData(const Header& header, const PixelModule& layout, std::uint32_t count)
    : layout_(layout), is_rle_(header.transfer_syntax == UID_RLELosslessTransferSyntax) {
    const FileView rest(header.rest, header.is_big_endian);
    const std::uint64_t element = rest.number(2, 2);
    is_float_ = element != 0x10;
    const int bits = layout.bits_allocated;
    const bool is_read = is_float_ ? bits == (element == 8 ? 32 : 64) && layout.channels == 1
                                   : bits == 1 || bits == 8 || bits == 16 || bits == 32;
    if (!is_read) fail(SCONCE_ERROR_UNSUPPORTED, "the DICOM file has samples of ", bits, " bits. Save it with 8 or 16");

    const std::uint64_t value_at = header.is_explicit ? 12 : 8;
    const std::uint64_t length = rest.number(value_at - 4, 4);
    if (length == undefined_length && !is_float_) {
        find_fragments(header.rest.substr(value_at), count);
        return;
    }
    native_ = rest.part(value_at, length);
    if (header.is_big_endian)
        byte_swap_ = bits > 8 ? static_cast<std::size_t>(bits / 8 - 1) : (rest.part(4, 2) == "OW" ? 1 : 0);
    check_native_size(count);
}

void PixelData::check_native_size(std::uint32_t count) {
    frame_bits_ = std::uint64_t{1} * layout_.size.area() * layout_.channels * layout_.bits_allocated;
    const std::uint64_t held_bits = 8 * (native_.size() & ~byte_swap_);
    // Some writers keep the name of a JPEG's colours after they have decompressed it.
    if (held_bits / frame_bits_ >= count) layout_.is_subsampled = false;
    if (layout_.is_subsampled) {
        if (layout_.size.width % 2 != 0) fail_as_damaged("its pixels come in pairs, but its width is odd");
        frame_bits_ = frame_bits_ / 3 * 2;
    }
    // Padding is harmless, but a whole frame more would go unseen.
    constexpr std::uint64_t padding_bits = 16;
    if (held_bits / frame_bits_ < count || held_bits - count * frame_bits_ >= std::max(frame_bits_, padding_bits)) {
        fail_as_damaged(cat("its DICOM header says ", count, " frames of ", (frame_bits_ + 7) / 8,
                            " bytes, but it has ", native_.size(), " bytes of pixels"));
    }
}

void PixelData::find_fragments(std::string_view items, std::uint32_t count) {
    constexpr std::uint64_t item_tag = 0xE000FFFE, end_tag = 0xE0DDFFFE;
    const FileView file(items, false);
    for (std::uint64_t at = 0; file.number(at, 4) != end_tag; at += 8 + fragments_.back().size()) {
        if (file.number(at, 4) != item_tag) fail_as_damaged("a fragment of its pixels is not valid");
        fragments_.push_back(file.part(at + 8, file.number(at + 4, 4)));
    }
    if (fragments_.size() < 2) fail_as_damaged("it has no fragment of pixels");
    fragments_.erase(fragments_.begin());  // the table of offsets, which is often empty or wrong
    for (std::size_t i = 0; i < fragments_.size(); ++i) {
        const bool follows_an_end = i == 0 || fragments_[i - 1].rfind("\xFF\xD9") + 10 >= fragments_[i - 1].size();
        if (i == 0 || fragments_.size() == count || (starts_a_frame(fragments_[i]) && follows_an_end))
            frame_starts_.push_back(i);
    }
    if (frame_starts_.size() != count)
        fail_as_damaged(cat("its DICOM header says ", count, " frames, but it has ", frame_starts_.size()));
    frame_starts_.push_back(fragments_.size());
}

Samples PixelData::read_native(std::uint32_t index) const {
    const int bits = layout_.bits_allocated;
    cv::Mat values = is_float_ ? cv::Mat(layout_.size, bits == 32 ? CV_32F : CV_64F) : allocate_samples(layout_, bits);
    const std::span<uchar> bytes(values.data, values.total() * values.elemSize());
    const std::uint64_t first_bit = frame_bits_ * index;
    const auto byte = [&](std::uint64_t at) { return static_cast<uchar>(native_[at ^ byte_swap_]); };
    if (bits == 1) {
        for (std::size_t i = 0; i < bytes.size(); ++i)
            bytes[i] = static_cast<uchar>(byte((first_bit + i) / 8) >> (first_bit + i) % 8 & 1);
    } else if (layout_.is_subsampled) {
        constexpr std::array<std::size_t, 6> places{0, 2, 3, 1, 2, 3};  // in Y, Y, Cb, Cr
        for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = byte(first_bit / 8 + i / 6 * 4 + places[i % 6]);
    } else if (byte_swap_ != 0) {
        for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = byte(first_bit / 8 + i);
    } else {
        native_.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), first_bit / 8);
    }
    if (layout_.is_planar && !layout_.is_subsampled) values = interleave(values);
    return {values, layout_.bits_stored, layout_.photometric == Photometric::ybr};
}

Samples PixelData::read(std::uint32_t index) const {
    Samples samples;
    if (fragments_.empty()) {
        samples = read_native(index);
    } else {
        std::string frame;
        for (std::size_t i = frame_starts_[index]; i < frame_starts_[index + 1]; ++i) frame += fragments_[i];
        samples = is_rle_ ? decompress_rle(std::move(frame), layout_) : decompress(std::move(frame), layout_);
    }
    if (!is_float_) samples.values = as_numbers(samples.values, samples.bits, layout_.is_signed);
    return samples;
}

}  // namespace sconce::dicom
