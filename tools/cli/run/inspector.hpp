// One input's way from its file to its row. Many threads take that way at once.
#pragma once

#include <shared_mutex>

#include "console/json.hpp"
#include "files/file_version.hpp"
#include "inputs/feed.hpp"
#include "run/outputs.hpp"
#include "run/pixel_budget.hpp"

namespace sconce::cli {

class Inspector {
public:
    /// Throws for a model that takes no images.
    Inspector(const Model& model, const RunFlags& flags);

    bool keeps_state() const { return keeps_state_; }

    /// Enough to keep the cores decoding and writing while each lane has one batch running and one waiting.
    std::size_t useful_jobs() const;

    /// Decodes, runs and writes the outputs. Gives no row for a file that may grow and does not decode yet. Throws
    /// where no other input would fare better, as on a full disk.
    std::optional<Json> inspect(const InputFile& input);

private:
    struct RowAttempt {
        Json row;
        sconce_status status = SCONCE_OK;
        bool unreadable = false;  ///< The file could not be read or decoded.
    };

    Result run(const InputFile& input, std::optional<Picture>& picture, PixelBudget::Share& share,
               FileVersion& version) const;
    RowAttempt attempt(const InputFile& input, FileVersion& version);
    RowAttempt attempt_alone(const InputFile& input, FileVersion& version);

    const Model& model_;
    const RunFlags& flags_;
    const Json description_;
    const bool isolated_, keeps_state_;
    const std::uint32_t restarts_;  ///< Of the worker, before the first input.
    PixelBudget budget_;
    std::shared_mutex company_;
};

}  // namespace sconce::cli
