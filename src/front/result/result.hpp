#pragma once

#include "base/fingerprint.hpp"
#include "base/pixel_size.hpp"
#include "transport/buffers.hpp"
#include "transport/operation.hpp"

namespace sconce {

/// The model that made a result.
struct Identity {
    std::string name, sha256, recipe_sha256, device, precision, engine;
};

struct Reason {
    std::uint32_t rule = 0;
    std::int32_t list = 0, index = -1;
    std::string name, text;
};

/// What the rules make of a result. It passes if there is no reason against it.
struct Judgement {
    std::uint64_t rules_revision = 0;
    std::string rules_sha256;
    std::vector<Reason> reasons;
};

/// Needs neither its model nor its request.
struct Result {
    /// Keeps those of the operation's buffers that `answer` refers to. Fails unless each part of it has the size that
    /// it claims.
    Result(ResultBlock answer, const Operation& operation, std::shared_ptr<const Identity> maker, double total);

    /// These fail for what was not computed.
    const std::vector<Item>& items(std::int32_t list) const;
    const std::vector<TensorBlock>& tensors() const;
    const std::vector<OperatorTime>& operators() const;
    const MaskBlock& mask() const;
    const MaskBlock& stage_mask(std::uint32_t stage) const;
    const std::vector<Reason>& reasons() const;
    const std::vector<BoxMaskBlock>& box_masks() const;
    double anomaly_score() const;
    const TensorBlock& heat_map() const;
    const TensorBlock& probabilities() const;
    const TensorBlock& input() const;

    /// The bytes of any span in `block`.
    std::span<const std::byte> bytes(const Span& span) const;

    const std::vector<Slice>& slices() const { return held_; }

    /// About how much memory its lists take, and its buffers.
    std::uint64_t item_bytes() const;
    std::uint64_t buffer_bytes() const;

    /// Adds to every item's y and row.
    void move_down(std::uint64_t rows);

    /// A copy that keeps no buffer from being reused, and so has no bytes().
    std::shared_ptr<Result> without_buffers() const;

    ResultBlock block;
    std::shared_ptr<const Identity> model;
    double total_ms;
    std::optional<Judgement> judgement;

    /// Of the frame that was run.
    Fingerprint fingerprint;
    PixelSize pixel_size;
    std::string camera;

private:
    std::vector<Slice> held_;  ///< One for each buffer.
};

}  // namespace sconce
