#include "image/container.hpp"

#include <algorithm>

#include "image/codecs.hpp"

namespace sconce {
namespace {

using namespace std::string_view_literals;
using Format = Container::Format;

constexpr std::string_view exif_mark = "Exif\0\0"sv;

int exif_orientation(std::string_view bytes) try {
    constexpr std::uint64_t orientation_tag = 274, long_type = 4, entry_bytes = 12;
    if (bytes.starts_with(exif_mark)) bytes.remove_prefix(exif_mark.size());
    const FileView exif(bytes, bytes.starts_with("MM"));
    const std::uint64_t first = exif.number(4, 4) + 2;
    for (std::uint64_t at = first; at < first + entry_bytes * exif.number(first - 2, 2); at += entry_bytes) {
        if (exif.number(at, 2) != orientation_tag) continue;
        const std::uint64_t given = exif.number(at + 8, exif.number(at + 2, 2) == long_type ? 4 : 2);
        if (given >= 1 && given <= 8) return static_cast<int>(given);
    }
    return 1;
} catch (const Error&) {
    return 1;  // broken metadata does not spoil the pixels
}

/// Walks to the end marker. Inside compressed data 0xFF is followed only by 0 or a restart marker.
Container read_jpeg(std::string_view bytes) {
    const FileView file(bytes, true);
    Container container{Format::jpeg};
    for (std::size_t at = 2;;) {
        at = std::min(bytes.find('\xFF', at), bytes.size());
        const std::uint64_t marker = file.number(at + 1, 1);
        if (marker == 0xD9) return container;
        if (marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8)) {
            ++at;
            continue;
        }
        const std::string_view segment = file.part(at + 2, std::max<std::uint64_t>(file.number(at + 2, 2), 2));
        if (marker == 0xE1 && segment.substr(2).starts_with(exif_mark))
            container.orientation = exif_orientation(segment.substr(2));
        at += 2 + segment.size();
    }
}

Container read_png(std::string_view bytes) {
    const FileView file(bytes, true);
    Container container{Format::png};
    for (std::uint64_t at = 8; file.part(at + 4, 4) != "IEND"; at += 12 + file.number(at, 4)) {
        if (file.part(at + 4, 4) == "eXIf")
            container.orientation = exif_orientation(file.part(at + 8, file.number(at, 4)));
        if (file.part(at + 4, 4) == "acTL" && file.number(at + 8, 4) > 1) refuse_animation();
    }
    return container;
}

Container read_webp(std::string_view bytes) {
    const FileView file(bytes, false);
    const std::uint64_t end = file.part(0, 8 + file.number(4, 4)).size();
    Container container{Format::webp};
    for (std::uint64_t at = 12; at + 8 <= end; at += 8 + (file.number(at + 4, 4) + 1) / 2 * 2) {
        if (file.part(at, 4) == "EXIF")
            container.orientation = exif_orientation(file.part(at + 8, file.number(at + 4, 4)));
        if (file.part(at, 4) == "ANMF") refuse_animation();
    }
    return container;
}

}  // namespace

std::optional<std::size_t> dicom_start(std::string_view file) {
    constexpr std::size_t preamble = 128;
    if (file.size() >= preamble && file.substr(preamble).starts_with("DICM")) return preamble + 4;
    if (file.starts_with("DICM")) return 4;
    // Without that mark, it starts with an early element of the group 2 or 8, in either byte order.
    const bool is_bare =
        file.size() >= 8 && (((file.starts_with("\2\0"sv) || file.starts_with("\x08\0"sv)) && file[3] == 0) ||
                             file.starts_with("\0\x08\0"sv));
    return is_bare ? std::optional<std::size_t>(0) : std::nullopt;
}

Container read_container(std::string_view file) {
    if (dicom_start(file)) return {Format::dicom};  // first, because its preamble may hold a TIFF header
    if (file.starts_with("GIF87a") || file.starts_with("GIF89a")) return {Format::gif};
    if (file.starts_with("\x89PNG\r\n\x1A\n")) return read_png(file);
    if (file.starts_with("\xFF\xD8\xFF")) return read_jpeg(file);
    for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
        if (file.starts_with(start)) return {Format::tiff};
    }
    if (file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WEBP") return read_webp(file);
    if (file.starts_with("BM")) return {Format::bmp};
    if (file.size() > 2 && file[0] == 'P' && file[1] >= '1' && file[1] <= '6') return {Format::pnm};
    fail(SCONCE_ERROR_IMAGE,
         file.empty() ? "the file is empty" : "it is not a PNG, JPEG, BMP, GIF, TIFF, WebP, PNM or DICOM image");
}

}  // namespace sconce
