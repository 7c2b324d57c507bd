#include "arguments.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "system.hpp"

namespace sconce::flat {

std::uint32_t not_negative(std::int32_t value, const char* name) {
    if (value >= 0) return static_cast<std::uint32_t>(value);
    fail(SCONCE_ERROR_ARGUMENT, name, " is ", value, ", which is negative");
}

void check_room(const void* array, std::int32_t capacity, std::uint64_t needed, const char* name) {
    if (not_negative(capacity, "capacity") < needed) {
        fail(SCONCE_ERROR_BUFFER_TOO_SMALL, name, " has a capacity of ", capacity, ", but needs ", needed);
    }
    if (needed > 0) required(array, name);
}

sconce_frame frame_of(const void* pixels, std::int32_t bytes, std::int32_t width, std::int32_t height,
                      std::int32_t stride, std::uint32_t format, std::uint64_t tag) {
    sconce_frame frame{sizeof frame, format, not_negative(width, "width"), not_negative(height, "height")};
    frame.planes[0] = {required(pixels, "pixels"), not_negative(bytes, "bytes"), stride};
    frame.tag = tag;
    if (format == SCONCE_PIXEL_RGB8_PLANAR || format == SCONCE_PIXEL_RGB16_PLANAR) {
        const std::uint64_t row = std::uint64_t{frame.width} * (format == SCONCE_PIXEL_RGB8_PLANAR ? 1 : 2);
        const std::uint64_t plane = (stride == 0 ? row : static_cast<std::uint64_t>(std::llabs(stride))) * frame.height;
        for (int i = 1; i < 3; ++i) {
            const sconce_plane& last = frame.planes[i - 1];
            const std::uint64_t step = std::min(plane, last.size);
            frame.planes[i] = {static_cast<const char*>(last.data) + step, last.size - step, stride};
        }
    }
    return frame;
}

std::string read_text(const char* text) { return text == nullptr ? "" : from_host(text); }

void clear_text(char* text, std::int32_t capacity, std::int32_t* needed) {
    give(needed, 0);
    if (capacity > 0) give(text, '\0');
}

void write_text(const std::string& utf8, char* text, std::int32_t capacity, std::int32_t* needed) {
    const std::string hosts = to_host(utf8);
    give(needed, hosts.size() + 1);
    check_room(text, capacity, hosts.size() + 1, "the text");
    std::copy_n(hosts.c_str(), hosts.size() + 1, text);
}

void write_cut_text(std::string utf8, char* text, std::int32_t capacity) {
    check_room(text, capacity, 1, "the text");
    const auto room = static_cast<std::size_t>(capacity) - 1;
    for (std::size_t size = 0; (size = to_host(utf8).size()) > room;) {
        std::size_t end = utf8.size() - std::min(utf8.size(), (size - room + 3) / 4);
        while (end > 0 && (utf8[end] & 0xC0) == 0x80) --end;  // to the start of that letter
        utf8.resize(end);
    }
    write_text(utf8, text, capacity, nullptr);
}

template <class Id>
void write_mask(sconce_result result, std::int32_t stage, Id* mask, std::int32_t capacity) {
    const auto found = stage == -1
                           ? fetch<sconce_mask>(front().result_mask, result)
                           : fetch<sconce_mask>(front().result_stage_mask, result, not_negative(stage, "stage"));
    const std::size_t pixels = std::size_t{found.width} * found.height;
    check_room(mask, capacity, pixels, "the mask");
    if (found.bytes_per_pixel == 1) {
        std::copy_n(static_cast<const std::uint8_t*>(found.data), pixels, mask);
        return;
    }
    const auto* ids = static_cast<const std::uint16_t*>(found.data);
    if (const std::uint16_t highest = *std::max_element(ids, ids + pixels); highest > std::numeric_limits<Id>::max()) {
        fail(SCONCE_ERROR_UNSUPPORTED, "the mask holds class ", highest,
             ", which is too high for a byte. Use sconce_flat_mask16");
    }
    std::transform(ids, ids + pixels, mask, [](std::uint16_t id) { return static_cast<Id>(id); });
}

template void write_mask(sconce_result, std::int32_t, std::uint8_t*, std::int32_t);
template void write_mask(sconce_result, std::int32_t, std::uint16_t*, std::int32_t);

}  // namespace sconce::flat
