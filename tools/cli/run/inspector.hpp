// One input's way from its file to its row. Many threads take that way at once.
#pragma once

#include <shared_mutex>

#include "console/json.hpp"
#include "files/file_version.hpp"
#include "files/frames.hpp"
#include "inputs/feed.hpp"
#include "run/outputs.hpp"
#include "run/pixel_budget.hpp"
#include "run/references.hpp"

namespace sconce::cli {

/// One frame of an input.
struct FrameJob {
    InputFile input;
    FrameIndex frame;
    std::shared_ptr<const ImageFile> file;  ///< Set once the file is known to hold several frames.
    FileVersion version;
};

class Inspector {
public:
    /// Throws for a model that takes no images.
    Inspector(const Model& model, const RunFlags& flags, References* references);

    bool keeps_state() const { return keeps_state_; }

    /// Enough to keep the cores decoding and writing while each lane has one batch running and one waiting.
    std::size_t useful_jobs() const;

    /// Called with the first frame of a file that has others.
    using Split = std::function<void(const FrameJob&)>;

    /// Decodes, runs and writes the outputs. Gives no row for a file that may grow and does not decode yet. Throws
    /// where no other input would fare better, as on a full disk.
    std::optional<Json> inspect(FrameJob& job, const Split& split);

private:
    struct RowAttempt {
        Json row;
        sconce_status status = SCONCE_OK;
        bool unreadable = false;  ///< The file could not be read or decoded.
    };

    Result run(FrameJob& job, const Split& split, std::optional<Picture>& picture, PixelBudget::PixelShare& share,
               Json& more) const;
    RowAttempt attempt(FrameJob& job, const Split& split);
    RowAttempt attempt_alone(FrameJob& job, const Split& split);

    const Model& model_;
    const RunFlags& flags_;
    References* references_;  ///< Null without --reference.
    const Json description_;
    const bool isolated_, keeps_state_;
    const std::uint32_t restarts_;  ///< Of the worker, before the first input.
    PixelBudget budget_;
    std::shared_mutex company_;
};

}  // namespace sconce::cli
