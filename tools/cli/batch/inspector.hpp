// One input's way from its file to its row. Many threads take that way at once.
#pragma once

#include <shared_mutex>

#include "feed.hpp"
#include "file_version.hpp"
#include "outputs.hpp"
#include "pixel_budget.hpp"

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
    std::optional<Json> inspect(const Input& input);

private:
    struct Attempt {
        Json row;
        sconce_status status = SCONCE_OK;
        bool unreadable = false;  ///< The file could not be read or decoded.
    };

    Result run(const Input& input, std::optional<Picture>& picture, PixelBudget::Share& share,
               FileVersion& version) const;
    Attempt attempt(const Input& input, FileVersion& version);
    Attempt attempt_alone(const Input& input, FileVersion& version);

    const Model& model_;
    const RunFlags& flags_;
    const Json description_;
    const bool isolated_, keeps_state_;
    const std::uint32_t restarts_;  ///< Of the worker, before the first input.
    PixelBudget budget_;
    std::shared_mutex company_;
};

}  // namespace sconce::cli
