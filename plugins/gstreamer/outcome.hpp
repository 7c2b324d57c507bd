// How a frame ended, and the forms in which a pipeline learns of it.
#pragma once

#include <optional>
#include <sconce/sconce.hpp>

#include "base/overlay.hpp"
#include "owned.hpp"

namespace sconce::gst {

struct FrameOutcome {
    std::uint64_t frame = 0;  // its number, from 0, with dropped ones counted
    sconce_status status = SCONCE_OK;
    std::string error;
    Result result{nullptr};  // empty unless the status is SCONCE_OK

    void fail(sconce_status cause, const char* message) {
        status = cause;
        error = message;
    }

    /// Empty for a result without rules. A frame that has no result never passes.
    std::optional<bool> passed() const;

    /// Empty where the list was not computed.
    std::vector<sconce_item> items(std::int32_t list) const;

    /// The boxes or the regions, with all that is known of their shape.
    std::vector<OverlayItem> shapes(std::int32_t list) const;
};

void register_result_meta();

/// The "sconce-result" structure.
Structure describe(const FrameOutcome& outcome, GstBuffer* buffer);

/// Adds that structure as a custom meta, and a region-of-interest meta for each box and region.
void annotate(GstBuffer* writable, const FrameOutcome& outcome, const GstStructure* description);

}  // namespace sconce::gst
