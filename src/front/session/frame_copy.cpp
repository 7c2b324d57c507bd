#include "session/frame_copy.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/immortal.hpp"
#include "os/cores.hpp"
#include "os/thread_pool.hpp"

namespace sconce {
namespace {

constexpr std::uint64_t cache_line = 64, flag_bytes = StagingBlock::chunks * sizeof(std::uint32_t);

/// Waking the helpers takes about as long as copying this.
constexpr std::uint64_t bytes_worth_helpers = 1'000'000;

/// One frame at a time has them. A few threads fill the memory's bandwidth.
struct CopyHelpers {
    std::mutex taken;
    os::ThreadPool pool;
    int threads = std::min(os::processor_cores(), 4);
};

std::uint64_t flags_offset(const Rows& rows) {
    return (rows.packed_bytes() + cache_line - 1) / cache_line * cache_line;
}

}  // namespace

RowsRead::Kind RowsRead::kind_of(const Frame& frame) {
    return {frame.format->code, frame.width, frame.height, frame.roi.x, frame.roi.y, frame.roi.width, frame.roi.height};
}

RowList RowsRead::find(const Kind& kind) {
    const std::lock_guard lock(mutex_);
    const auto found = known_.find(kind);
    return found == known_.end() ? nullptr : found->second;
}

void RowsRead::note(const Kind& kind, std::vector<std::uint32_t> rows) {
    constexpr std::size_t most_kinds = 32;
    if (std::ranges::adjacent_find(rows, std::greater_equal()) != rows.end() ||
        (!rows.empty() && rows.back() >= kind.back()))
        fail(SCONCE_ERROR_INTERNAL, "the engine names rows that the frame does not have");
    RowList list = std::make_shared<std::vector<std::uint32_t>>(std::move(rows));
    const std::lock_guard lock(mutex_);
    if (known_.size() == most_kinds) known_.clear();
    known_[kind] = std::move(list);
}

bool FrameCopy::suits(const Frame& frame) {
    constexpr std::uint64_t least_bytes = 200'000;
    return frame.format->planes() == 1 && !frame.unbroken && frame.planes[0].packed_bytes() >= least_bytes;
}

FrameCopy::FrameCopy(const Frame& frame, Operation& operation, RowList rows, bool with_helpers)
    : block_(block_of(frame)),
      source_(frame.planes[0]),
      target_(operation.lease(flags_offset(source_) + flag_bytes, Purpose::input)),
      rows_(rows && !rows->empty() ? std::move(rows) : nullptr),
      with_helpers_(with_helpers &&
                    source_.row_bytes * (rows_ ? rows_->size() : source_.count) >= bytes_worth_helpers) {
    block_.planes.push_back({{target_.span.buffer, target_.span.offset, source_.packed_bytes()},
                             static_cast<std::int64_t>(source_.row_bytes)});
    block_.staging.rows = rows_ ? static_cast<std::uint32_t>(rows_->size()) : 0;
    std::memset(flags(), 0, flag_bytes);
}

std::uint32_t* FrameCopy::flags() const {
    return reinterpret_cast<std::uint32_t*>(target_.bytes().data() + flags_offset(source_));
}

FrameBlock FrameCopy::block(bool is_late) const {
    FrameBlock block = block_;
    if (is_late) block.staging.flags = {target_.span.buffer, target_.span.offset + flags_offset(source_), flag_bytes};
    return block;
}

void FrameCopy::copy_chunk(std::uint32_t chunk) const {
    const auto copy_rows = [&](std::uint32_t top, std::uint32_t count) {
        Rows{source_.row(top), source_.stride, source_.row_bytes, count}.pack_into(target_.bytes().data() +
                                                                                   top * source_.row_bytes);
    };
    const std::uint32_t first = StagingBlock::first_row(chunk, source_.count);
    const std::uint32_t last = StagingBlock::first_row(chunk + 1, source_.count);
    if (rows_) {
        for (auto row = std::ranges::lower_bound(*rows_, first); row != rows_->end() && *row < last; ++row)
            copy_rows(*row, 1);
    } else {
        copy_rows(first, last - first);
    }
    std::atomic_ref(flags()[chunk]).store(1, std::memory_order_release);
}

void FrameCopy::run() noexcept {
    // Chunks are taken from the top down, which is the order of the upload.
    std::atomic<std::uint32_t> next = 0;
    const auto take_chunks = [&](int /*first*/, int /*last*/) {
        for (std::uint32_t chunk = next++; chunk < StagingBlock::chunks; chunk = next++) copy_chunk(chunk);
    };
    try {
        if (with_helpers_) {
            auto& helpers = immortal<CopyHelpers>();
            const std::unique_lock taken(helpers.taken, std::try_to_lock);
            if (taken) helpers.pool.run(helpers.threads, helpers.threads, take_chunks);
        }
    } catch (const std::exception&) {
        // There is no room for a thread.
    }
    take_chunks(0, 0);
}

}  // namespace sconce
