#pragma once

#include <filesystem>
#include <vector>

#include "base/error.hpp"
#include "base/frame.hpp"
#include "protocol/messages.hpp"
#include "transport/buffers.hpp"

namespace sconce {

/// One operation of the engine, and every buffer that it may touch.
class Operation : public std::enable_shared_from_this<Operation> {
public:
    /// Without a pool, buffers are made for this operation alone.
    explicit Operation(std::shared_ptr<BufferPool> pool = nullptr);
    virtual ~Operation() = default;
    Operation(const Operation&) = delete;
    Operation& operator=(const Operation&) = delete;

    std::uint64_t id() const { return id_; }

    Slice hold(Slice slice);
    Slice lease(std::uint64_t size, Purpose purpose);

    /// All of an idle buffer of at least that size. Empty if there is none.
    Slice lease_idle(std::uint64_t size, Purpose purpose);

    /// Nothing unless the rows lie in `home`, or without one in a lent buffer.
    static std::optional<Slice> in_place(const Rows& rows, const Slice& home);

    /// These bring the caller's data within the engine's reach: in place if it lies in a lent buffer or in
    /// `home`, else as a copy.
    Span stage(std::span<const std::byte> bytes);
    FrameBlock stage(const Frame& frame, const Slice& home = {});
    Span stage_file(const std::filesystem::path& path, std::uint64_t limit);

    /// Fails unless the span lies in a buffer of this operation.
    Slice slice_of(const Span& span) const;

    /// The buffer of this operation that `address` lies in. Empty if there is none.
    Slice slice_holding(const void* address) const;

    /// Fails, and changes nothing, for a message that does not suit the operation.
    virtual void finished(message::Finished&& finished);

    /// For a request: it has ended without an answer; it has finished a part of its work.
    virtual void failed(const Error& /*error*/) noexcept {}
    virtual void progressed() noexcept {}

    std::vector<Slice> slices() const;
    std::uint64_t held_bytes() const;

protected:
    void drop_buffers();

private:
    std::uint64_t id_;
    std::shared_ptr<BufferPool> pool_;
    mutable std::mutex holding_;
    std::vector<Slice> held_;
};

}  // namespace sconce
