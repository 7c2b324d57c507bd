#pragma once

#include <sconce/sconce.h>

#include <map>
#include <string>

#include "console/json.hpp"

namespace sconce::cli {

enum Exit { all_ran = 0, some_failed = 1, nothing_ran = 2 };

struct ModelFlags {
    std::string path, recipe, device, precision, engine, pixel_size, options;
    bool isolate = false, no_isolate = false, verbose = false, probabilities = false;

    /// The options string for sconce_open.
    std::string joined() const;

    /// Gives a decoded frame its camera, if one is named, and lets --pixel-size win over the file's own size.
    void apply_to(sconce_frame& decoded, const std::string& camera) const;

    /// Those of --options, by their keys in lower case. The library checks them.
    std::map<std::string, std::string> other_options() const;
};

/// Whether the environment keeps the engine in this process, where no option says otherwise.
bool is_isolation_off();

/// Decoding a file takes no options, so only the environment can keep it from starting a worker.
void turn_isolation_off();

/// How the files of a model with that description are decoded.
std::uint32_t decode_flags(const Json& description, bool ignore_orientation = false);

/// Whether a frame's answer depends on the frames before it.
bool keeps_state(const Json& description);

}  // namespace sconce::cli
