#pragma once

#include "flags/model_flags.hpp"
#include "inputs/feed.hpp"

namespace sconce::cli {

struct RunFlags : InputFlags {
    ModelFlags model;
    std::string shard;
    bool overlays = false, overwrite = false, ignore_orientation = false, dump_input = false;
    bool resume = false, retry = false, watch = false;
    std::size_t jobs = 0;  ///< Zero: enough for the cores, the lanes and the batches.

    static constexpr std::size_t most_jobs = 1024;
};

/// Ctrl-C ends the process from inside, once the results are in order.
Exit run(const RunFlags& flags);

}  // namespace sconce::cli
