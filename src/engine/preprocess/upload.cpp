#include "preprocess/upload.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "memory/launch.hpp"
#include "preprocess/filters.hpp"
#include "preprocess/gather_kernel.hpp"
#include "preprocess/reading.hpp"
#include "protocol/frame_block.hpp"

namespace sconce {
namespace {

std::uint64_t packed_bytes(const Frame& frame) {
    constexpr std::uint64_t alignment = 16;
    return (frame.planes[0].packed_bytes() * frame.format->planes() + alignment - 1) / alignment * alignment;
}

Frame upload_to(Stream& stream, Frame frame, std::byte* copy) {
    for (Rows& rows : std::span(frame.planes).first(frame.format->planes())) {
        stream.upload(copy, rows);
        const auto pitch = static_cast<std::int64_t>(rows.row_bytes);
        rows = frame.window_rows({copy, rows.packed_bytes(), rows.stride < 0 ? -pitch : pitch});
        copy += rows.packed_bytes();
    }
    return frame;
}

/// Waits for the chunk `first`, and returns the first one after it that is not whole yet.
std::uint32_t await_chunks(const Staging& staging, std::uint32_t first) {
    using namespace std::chrono_literals;
    if (staging.flags == nullptr) return StagingBlock::chunks;
    const auto is_whole = [&](std::uint32_t chunk) {
        return std::atomic_ref(staging.flags[chunk]).load(std::memory_order_acquire) != 0;
    };
    // A chunk takes microseconds, unless the host's thread has lost its core.
    for (const auto patient = std::chrono::steady_clock::now() + 5ms; !is_whole(first);)
        std::chrono::steady_clock::now() < patient ? std::this_thread::yield() : std::this_thread::sleep_for(100us);
    std::uint32_t last = first + 1;
    while (last < StagingBlock::chunks && is_whole(last)) ++last;
    return last;
}

/// The rows as a kernel finds them. Nothing unless it can read them in whole units.
std::optional<Rows> mapped_rows(const Stream& stream, Rows rows) {
    if ((reinterpret_cast<std::uintptr_t>(rows.top) | rows.pitch() | rows.row_bytes) % sizeof(Bytes16) != 0) return {};
    rows.top = static_cast<const std::byte*>(stream.mapped(rows.top));
    return rows.top != nullptr ? std::optional(rows) : std::nullopt;
}

}  // namespace

Frame upload(Stream& stream, const Frame& frame, Scratch& scratch) {
    if (stream.device().shares_host_memory()) return frame;
    const std::uint64_t bytes = packed_bytes(frame);
    std::byte* copy = scratch.reserve(stream, bytes + (frame.reference ? packed_bytes(*frame.reference) : 0));
    Frame on_device = upload_to(stream, frame, copy);
    if (frame.reference)
        on_device.reference = std::make_shared<Frame>(upload_to(stream, *frame.reference, copy + bytes));
    return on_device;
}

std::vector<std::uint32_t> rows_read(const Frame& frame, const Placement& placement, const InputRecipe& input) {
    // Floats are all checked, a measured scale reads every level, and a Bayer pixel reads the rows around it.
    const bool reads_more = frame.format->is_float() || (input.scale != Scale::depth && input.scale != Scale::window) ||
                            frame.format->arrangement == Arrangement::bayer;
    if (reads_more || frame.unbroken || frame.format->planes() > 1 || input.reference != Reference::none) return {};
    const Filters filters = make_filters(placement.x, placement.y, input, takes_floats(frame, input));
    const Filter& down = filters.y;
    std::vector<bool> is_read(frame.roi.height);
    // Pillow's first pass goes over the whole range.
    if (filters.arithmetic == Arithmetic::pillow)
        std::fill(is_read.begin() + down.first, is_read.begin() + down.last, true);
    for (std::size_t at = 0; at < down.words.size(); at += static_cast<std::size_t>(down.entry_words))
        std::fill_n(is_read.begin() + down.words[at], down.words[at + 1], true);
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < frame.roi.height; ++row) {
        if (is_read[row]) rows.push_back(row);
    }
    if (4 * rows.size() > 3 * is_read.size()) rows.clear();
    return rows;
}

void Uploader::find_rows(const Frame& frame, const Placement& placement) {
    const Geometry geometry{frame.format, frame.unbroken, placement.x, placement.y};
    if (geometry == geometry_) return;
    geometry_.reset();  // in case what follows fails
    rows_ = rows_read(frame, placement, input_);
    if (!stream_.device().shares_host_memory()) {
        // Room for any frame up to this height.
        auto* list = row_list_.reserve<std::uint32_t>(stream_, frame.roi.height * sizeof(std::uint32_t));
        if (!rows_.empty()) stream_.upload(list, std::as_bytes(std::span(rows_)));
        rows_on_device_ = list;
    }
    geometry_ = geometry;
}

void Uploader::gather(const Rows& mapped, std::uint32_t first, std::uint32_t last, std::byte* copy) {
    constexpr auto unit = static_cast<std::int64_t>(sizeof(Bytes16));
    const auto place = [&](std::uint32_t row) { return std::ranges::lower_bound(rows_, row) - rows_.begin(); };
    const std::int64_t width = static_cast<std::int64_t>(mapped.row_bytes) / unit;
    launch_grid(stream_, static_cast<int>(width), static_cast<int>(place(last) - place(first)),
                GatherRows{reinterpret_cast<const Bytes16*>(mapped.top), mapped.stride / unit,
                           reinterpret_cast<Bytes16*>(copy), width, rows_on_device_ + place(first)});
}

Frame Uploader::run(const Frame& frame, const Placement& placement, const Staging& staging, Scratch& scratch) {
    const bool copies = !stream_.device().shares_host_memory();
    if (copies || staging.rows != 0) find_rows(frame, placement);
    if ((staging.rows != 0 && staging.rows != rows_.size()) || (staging.flags != nullptr && !copies))
        fail(SCONCE_ERROR_INTERNAL, "a frame was staged for another model");
    const Rows& plane = frame.planes[0];
    const std::optional<Rows> mapped = copies && !rows_.empty() ? mapped_rows(stream_, plane) : std::nullopt;
    if (!mapped && staging.flags == nullptr) return upload(stream_, frame, scratch);

    std::byte* copy = scratch.reserve(stream_, packed_bytes(frame));
    for (std::uint32_t chunk = 0; chunk < StagingBlock::chunks;) {
        const std::uint32_t first = StagingBlock::first_row(chunk, plane.count);
        chunk = await_chunks(staging, chunk);
        const std::uint32_t last = StagingBlock::first_row(chunk, plane.count);
        if (mapped) {
            gather(*mapped, first, last, copy);
        } else if (first < last) {  // staged rows run downward
            stream_.upload(copy + first * plane.row_bytes,
                           {plane.row(first), plane.stride, plane.row_bytes, last - first});
        }
    }
    Frame on_device = frame;
    on_device.planes[0] = frame.window_rows({copy, plane.packed_bytes(), 0});
    return on_device;
}

}  // namespace sconce
