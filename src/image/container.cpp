#include "image/container.hpp"

namespace sconce {
namespace {

using namespace std::string_view_literals;
using Format = Container::Format;

/// The first directory of a TIFF or BigTIFF file, or of EXIF data, which has the same form.
Container read_tiff(std::string_view bytes, bool is_exif) {
    constexpr std::uint64_t orientation_tag = 274;
    constexpr std::uint64_t extra_samples_tag = 338;
    constexpr std::uint64_t straight_alpha = 2;
    constexpr std::uint64_t short_type = 3;

    const bool big_endian = bytes.starts_with("MM");
    const FileView file(bytes, big_endian);
    const std::size_t word = file.number(2, 2) == 43 ? 8 : 4;
    const std::size_t count_bytes = word == 8 ? 8 : 2;
    std::uint64_t at = file.number(word, word) + count_bytes;

    Container container{Format::tiff, 1, {}};
    for (std::uint64_t count = file.number(at - count_bytes, count_bytes); count > 0; --count, at += 4 + 2 * word) {
        if (file.number(at + 2, 2) != short_type || file.number(at + 4, word) != 1) continue;
        const std::uint64_t tag = file.number(at, 2);
        const std::uint64_t value = file.number(at + 4 + word, 2);
        const bool turns = tag == orientation_tag && value >= 2 && value <= 8;
        if (turns) container.orientation = static_cast<int>(value);
        // Alpha that is marked as already multiplied in is not multiplied in again.
        if (turns || (tag == extra_samples_tag && value == straight_alpha)) {
            container.bytes_to_reset.push_back(at + 4 + word + (big_endian ? 1 : 0));
        }
    }
    if (!is_exif && file.number(at, word) != 0) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the TIFF has several pages. Save each page as a file of its own");
    }
    return container;
}

int exif_orientation(std::string_view exif) {
    try {
        return read_tiff(exif, true).orientation;
    } catch (const Error&) {
        return 1;  // broken metadata does not spoil the pixels
    }
}

/// Walks to the end marker. Inside compressed data 0xFF is followed only by 0 or a restart marker.
Container read_jpeg(std::string_view bytes) {
    constexpr std::string_view exif = "Exif\0\0"sv;
    const FileView file(bytes, true);
    Container container{Format::jpeg, 1, {}};
    for (std::size_t at = 2;;) {
        at = std::min(bytes.find('\xFF', at), bytes.size());
        const std::uint64_t marker = file.number(at + 1, 1);
        if (marker == 0xD9) return container;
        if (marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) {
            ++at;
            continue;
        }
        const std::string_view segment = file.part(at + 2, std::max<std::uint64_t>(file.number(at + 2, 2), 2));
        if (marker == 0xE1 && segment.substr(2).starts_with(exif)) {
            container.orientation = exif_orientation(segment.substr(2 + exif.size()));
        }
        at += 2 + segment.size();
    }
}

Container read_png(std::string_view bytes) {
    const FileView file(bytes, true);
    Container container{Format::png, 1, {}};
    for (std::uint64_t at = 8; file.part(at + 4, 4) != "IEND"; at += 12 + file.number(at, 4)) {
        if (file.part(at + 4, 4) == "eXIf")
            container.orientation = exif_orientation(file.part(at + 8, file.number(at, 4)));
    }
    return container;
}

}  // namespace

Container read_container(std::string_view file) {
    if (file.starts_with("\x89PNG\r\n\x1A\n")) return read_png(file);
    if (file.starts_with("\xFF\xD8\xFF")) return read_jpeg(file);
    for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
        if (file.starts_with(start)) return read_tiff(file, false);
    }
    if (file.starts_with("BM")) return {Format::bmp, 1, {}};
    if (file.size() > 2 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6') return {Format::pnm, 1, {}};
    fail(SCONCE_ERROR_IMAGE, file.empty() ? "the file is empty" : "it is not a PNG, JPEG, BMP, TIFF or PNM image");
}

}  // namespace sconce
