// Copying an ordinary frame to where the engine can reach it.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "transport/operation.hpp"

namespace sconce {

using RowList = std::shared_ptr<const std::vector<std::uint32_t>>;

/// For the last few kinds of frame, the rows that a model has said that it reads.
class RowsRead {
public:
    using Kind = std::array<std::uint32_t, 7>;
    static Kind kind_of(const Frame& frame);

    /// Null if it is not known yet, and empty if all rows are needed.
    RowList find(const Kind& kind);

    /// Fails unless the rows are in order, and lie in such a frame.
    void note(const Kind& kind, std::vector<std::uint32_t> rows);

private:
    std::mutex mutex_;
    std::map<Kind, RowList> known_;
};

/// Copies a frame's one plane in chunks, so that threads can share the work and the engine can upload behind them.
class FrameCopy {
public:
    /// Whether the frame is large enough to gain from that.
    static bool suits(const Frame& frame);

    /// Takes its memory from `operation`. `rows` are the only ones to copy, unless null or empty.
    FrameCopy(const Frame& frame, Operation& operation, RowList rows, bool with_helpers);

    /// With `is_late` the engine is told that it may get the frame before run() has ended.
    FrameBlock block(bool is_late) const;

    void run() noexcept;

private:
    void copy_chunk(std::uint32_t chunk) const;
    std::uint32_t* flags() const;

    FrameBlock block_;
    Rows source_;
    Slice target_;
    RowList rows_;
    bool with_helpers_;
};

}  // namespace sconce
