#pragma once

#include <chrono>
#include <map>
#include <string>
#include <string_view>

#include "base/pixel_size.hpp"
#include "protocol/settings.hpp"

namespace sconce {

enum class WhenFull { block, refuse, drop_oldest };

enum class Isolate { automatic, off, on };

struct Options {
    Settings engine;
    std::string recipe;                ///< A path, or empty.
    bool recipe_is_inherited = false;  ///< From before a swap, so it yields to a recipe of the model's own.
    std::uint32_t queue = 16, backlog = 256;
    WhenFull when_full = WhenFull::block;
    std::uint64_t pinned_limit = 0;
    Isolate isolate = Isolate::automatic;
    std::string worker;  ///< Empty: the one that models share.
    std::chrono::milliseconds watchdog = std::chrono::minutes(1), open_timeout = std::chrono::minutes(5);
    std::optional<std::string> rules;       ///< A path, which is read once. Empty: the recipe's.
    std::optional<std::string> rules_text;  ///< In place of that file.
    PixelSize pixel_size;                   ///< On the part. Zero: as the recipe says.
    std::string save_failed;                ///< A folder's full path, or empty.
    std::uint64_t save_failed_limit = 1'000'000'000;
};

/// Reads "key=value;key=value". A value may stand in double quotes, inside which a quote is doubled.
Options parse_options(std::string_view text);

/// The same for a call that has keys of its own. Each key of `own` that the text names gets its value there.
using OwnOptions = std::map<std::string, std::optional<std::string>>;
Options parse_options(std::string_view text, OwnOptions& own);

/// The same for a swap, on top of the last model's `options`. It refuses the keys that belong to a handle, and not to
/// the model behind it.
Options change_options(Options options, std::string_view text);

}  // namespace sconce
