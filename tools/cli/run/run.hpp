#pragma once

#include "console/json.hpp"
#include "flags/model_flags.hpp"
#include "inputs/feed.hpp"

namespace sconce::cli {

struct RunFlags : InputFlags {
    ModelFlags model;
    std::string shard, camera, reference, reference_names;
    bool overlays = false, overwrite = false, ignore_orientation = false, dump_input = false;
    bool resume = false, retry = false, watch = false;
    std::size_t jobs = 0;  ///< Zero: enough for the cores, the lanes and the batches.

    /// Where it is set, it gets the run's record and inputs once the model is open. It throws to keep them from
    /// running.
    std::function<void(const Json& record, const std::vector<InputFile>& inputs)> check;

    static constexpr std::size_t most_jobs = 1024;
};

/// Ctrl-C ends the process from inside, once the results are in order.
Exit run(const RunFlags& flags);

}  // namespace sconce::cli
