#pragma once

#include <string>
#include <string_view>

#include "base/blocks.hpp"

namespace sconce {

enum class WhenFull { block, refuse, drop_oldest };

struct Options {
    Settings engine;
    std::string recipe;  ///< A path, or empty.
    std::uint32_t queue = 16;
    WhenFull when_full = WhenFull::block;
    std::uint64_t pinned_limit = 0;
    bool deterministic = false;
};

/// Reads "key=value;key=value". A value may stand in double quotes, inside which a quote is doubled.
Options parse_options(std::string_view text);

}  // namespace sconce
