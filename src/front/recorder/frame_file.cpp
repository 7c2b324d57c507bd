#include "recorder/frame_file.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "protocol/wire.hpp"
#include "recorder/eight_bits.hpp"

namespace sconce {
namespace {

using namespace std::string_view_literals;

constexpr std::uint32_t format_version = 1;

/// The header follows TIFF's own eight bytes. An editor that saves the file again moves or drops it.
constexpr std::string_view tiff_start = "II*\0\x80\0\0\0"sv, mark = "Sconce frame";
constexpr std::uint32_t version_at = 20, numbers_at = 104, directory_at = 128, reference_place_at = 376,
                        camera_at = 384, view_at = 512;
static_assert(camera_at + rules::max_camera_name < view_at);

struct FileHeader {
    std::uint32_t format = 0, width = 0, height = 0;
    sconce_rect roi{};
    std::uint32_t significant_bits = 0;
    std::uint64_t tag = 0;
    std::uint64_t stride = 0;  ///< Zero where rows end inside a byte.
    std::uint64_t pixels_at = 0, plane_bytes = 0;
    PixelSize pixel_size;
    void fields(auto& io) {
        io(format, width, height, roi, significant_bits, tag, stride, pixels_at, plane_bytes, pixel_size);
    }
};

bool is_own_view(const PixelFormat& format) {
    return (format.bits() == 8 && format.planes() == 1) || format.code == SCONCE_PIXEL_RGB8;
}

/// The view of BGR8 has lost nothing, so the pixels are not stored again.
bool is_stored_as_view(const PixelFormat& format) { return is_own_view(format) || format.code == SCONCE_PIXEL_BGR8; }

std::uint64_t view_bytes(const Frame& frame) {
    return std::uint64_t{frame.width} * frame.height * eight_bit_channels(*frame.format);
}

/// Without its reference.
std::uint64_t own_size(const Frame& whole) {
    return view_at + view_bytes(whole) + (is_stored_as_view(*whole.format) ? 0 : packed_bytes(whole));
}

/// Baseline TIFF 6.0, with one strip.
std::string directory_for(const Frame& frame) {
    enum Kind : std::uint16_t { of_16_bits = 3, of_32_bits = 4, fraction = 5 };
    struct TiffField {
        std::uint16_t tag;
        Kind kind;
        std::uint32_t count, value;
    };
    const std::uint32_t channels = eight_bit_channels(*frame.format);
    const std::initializer_list<TiffField> fields{
        {256, of_32_bits, 1, frame.width},
        {257, of_32_bits, 1, frame.height},
        {258, of_16_bits, channels, channels == 1 ? 8 : numbers_at + 8},  // bits of a sample
        {259, of_16_bits, 1, 1},                                          // no compression
        {262, of_16_bits, 1, channels == 1 ? 1U : 2U},                    // grey or RGB
        {273, of_32_bits, 1, view_at},
        {277, of_16_bits, 1, channels},
        {278, of_32_bits, 1, frame.height},  // rows in the strip
        {279, of_32_bits, 1, static_cast<std::uint32_t>(view_bytes(frame))},
        {282, fraction, 1, numbers_at},  // resolution
        {283, fraction, 1, numbers_at},
        {296, of_16_bits, 1, 1}};  // in no unit
    std::string bytes = wire::pack(static_cast<std::uint16_t>(fields.size()));
    for (const TiffField& field : fields) bytes += wire::pack(field.tag, field.kind, field.count, field.value);
    return bytes;
}

std::string head_for(const Frame& frame, const FailedFrame& failed) {
    const FileHeader header{frame.format->code,
                            frame.width,
                            frame.height,
                            failed.frame.roi,
                            frame.significant_bits,
                            frame.tag,
                            frame.unbroken ? 0 : frame.planes[0].row_bytes,
                            view_at + (is_stored_as_view(*frame.format) ? 0 : view_bytes(frame)),
                            frame.planes[0].packed_bytes(),
                            {frame.pixel_width_mm, frame.pixel_height_mm}};
    std::string head = cat(tiff_start, mark, wire::pack(format_version, header));
    head.resize(numbers_at);
    constexpr std::uint16_t eight = 8;
    head += wire::pack(std::uint32_t{1}, std::uint32_t{1}, eight, eight, eight);
    head.resize(directory_at);
    head += directory_for(frame);
    head.resize(reference_place_at);
    head += wire::pack(failed.reference.empty() ? std::uint64_t{0} : own_size(frame)) + failed.camera;
    head.resize(view_at);
    return head;
}

bool is_frame_file(std::string_view file) { return file.starts_with(cat(tiff_start, mark)); }

FileHeader read_header(std::string_view file) {
    if (file.size() < view_at) fail(SCONCE_ERROR_IMAGE, "it is cut off after ", file.size(), " bytes");
    if (!is_frame_file(file)) fail(SCONCE_ERROR_IMAGE, "its reference is not where it says");
    const auto header = wire::Reader(file.substr(version_at + sizeof format_version)).read<FileHeader>();
    if (header.pixels_at < view_at || header.pixels_at > file.size() || header.plane_bytes == 0 ||
        header.plane_bytes > (file.size() - header.pixels_at) / pixel_format(header.format).planes()) {
        fail(SCONCE_ERROR_IMAGE, "it is cut off after ", file.size(), " bytes");
    }
    return header;
}

std::size_t pixel_bytes(const FileHeader& header) {
    return static_cast<std::size_t>(header.plane_bytes * pixel_format(header.format).planes());
}

sconce_frame copy_pixels(const FileHeader& header, std::string_view file, std::byte* target) {
    sconce_frame frame{sizeof frame,
                       header.format,
                       header.width,
                       header.height,
                       {},
                       header.roi,
                       header.tag,
                       header.significant_bits,
                       0,
                       header.pixel_size.x,
                       header.pixel_size.y};
    const std::span pixels(target, pixel_bytes(header));
    std::memcpy(target, file.data() + header.pixels_at, pixels.size());
    if (header.format == SCONCE_PIXEL_BGR8) {
        for (std::size_t i = 0; i + 2 < pixels.size(); i += 3) std::swap(pixels[i], pixels[i + 2]);
    }
    for (std::size_t i = 0; i < pixel_format(header.format).planes(); ++i)
        frame.planes[i] = {target + i * header.plane_bytes, header.plane_bytes,
                           static_cast<std::int64_t>(header.stride)};
    check_frame(frame);
    return frame;
}

sconce_frame read_frame(std::string_view file, Operation& operation) {
    // What the frame points to besides pixels. They follow it in the same buffer.
    struct Attachments {
        sconce_frame reference;
        std::array<char, rules::max_camera_name + 1> camera;
    };
    const FileHeader header = read_header(file);
    const auto reference_at = wire::Reader(file.substr(reference_place_at)).read<std::uint64_t>();
    const std::string_view rest =
        file.substr(static_cast<std::size_t>(std::min<std::uint64_t>(reference_at, file.size())));
    const std::optional<FileHeader> reference = reference_at != 0 ? std::optional(read_header(rest)) : std::nullopt;

    const auto aligned = [](std::uint64_t bytes) { return (bytes + 63) / 64 * 64; };
    const std::uint64_t own_bytes = aligned(pixel_bytes(header));
    const std::uint64_t all_bytes =
        aligned(sizeof(Attachments)) + own_bytes + (reference ? pixel_bytes(*reference) : 0);
    std::byte* memory = operation.lease(all_bytes, Purpose::input).bytes().data();
    Attachments* attached = std::construct_at(reinterpret_cast<Attachments*>(memory));
    memory += aligned(sizeof(Attachments));

    sconce_frame frame = copy_pixels(header, file, memory);
    file.copy(attached->camera.data(), rules::max_camera_name, camera_at);
    if (attached->camera[0] != '\0') frame.camera = attached->camera.data();
    if (reference) frame.reference = &(attached->reference = copy_pixels(*reference, rest, memory + own_bytes));
    return frame;
}

}  // namespace

FrameFile::FrameFile(const FailedFrame& failed) {
    const Frame whole = whole_frame(failed.frame);
    head_ = head_for(whole, failed);
    if (!is_own_view(*whole.format)) view_ = to_eight_bits(whole);
    rest_ = {failed.own_pixels.get(), static_cast<std::size_t>(own_size(whole) - head_.size() - view_.size())};
    for (const FailedFrame& reference : failed.reference) reference_.emplace_back(reference);
}

std::uint64_t FrameFile::size_for(const FailedFrame& failed) {
    return own_size(whole_frame(failed.frame)) + (failed.reference.empty() ? 0 : size_for(failed.reference[0]));
}

std::vector<std::span<const std::byte>> FrameFile::pieces() const {
    std::vector<std::span<const std::byte>> all;
    if (!reference_.empty()) all = reference_[0].pieces();
    all.insert(all.begin(), {std::as_bytes(std::span(head_)), view_, rest_});
    return all;
}

std::optional<sconce_frame> read_frame_file(std::span<const std::byte> file, Operation& operation) {
    const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    if (!is_frame_file(bytes)) return std::nullopt;
    if (bytes.size() < view_at) fail(SCONCE_ERROR_IMAGE, "the saved frame is cut off after ", bytes.size(), " bytes");
    if (const auto version = wire::Reader(bytes.substr(version_at)).read<std::uint32_t>(); version != format_version) {
        fail(SCONCE_ERROR_IMAGE, "the saved frame has format ", version, ", and this version of Sconce reads format ",
             format_version, ". Install a newer Sconce");
    }
    try {
        return read_frame(bytes, operation);
    } catch (const Error& error) {
        if (error.status() == SCONCE_ERROR_OUT_OF_MEMORY) throw;
        fail(SCONCE_ERROR_IMAGE, "the saved frame is damaged: ", error.what());
    }
}

}  // namespace sconce
