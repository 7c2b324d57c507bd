// The rules for pass or fail, once they are known to suit a model. docs/rules.md gives their JSON.
#pragma once

#include <map>

#include "rules/expected_frame.hpp"
#include "rules/rule.hpp"

namespace sconce::rules {

/// In bytes. A saved frame has room for no more.
constexpr std::size_t max_camera_name = 127;

/// All that judges the frames of one camera.
struct RuleSet {
    std::vector<Rule> fail_if;  ///< The shared ones, the camera's own, and last those of a pipeline's stages.
    Zones ignored;
    std::vector<ExpectedFrame> frames;  ///< A frame must suit them all.
    bool allows_empty = false, allows_top = false;
    PixelSize pixel_size;  ///< For a frame that has none of its own.

    std::vector<StageTraits> stages;

    /// For each stage, the first rule that is about it or about a stage that it feeds.
    std::vector<std::optional<std::uint32_t>> first_rule;
};

struct Rules {
    /// Rules without "cameras" have one set, with no name.
    std::map<std::string, RuleSet> cameras;

    std::string json;  ///< Without comments and layout, and with the keys in order.
    std::string sha256;
    std::uint64_t revision = 0;

    /// Null if the rules have "cameras", and this is not one of them.
    const RuleSet* for_camera(const std::string& name) const;
};

/// The pixel sizes that come before and after those of the rules. Only a camera's own comes before the option's.
struct ModelScale {
    PixelSize option, recipe;
};

/// Empty for JSON's null. Fails for any rule that could never fire on what `stages` give.
std::optional<Rules> read_rules(std::string_view json, const std::vector<StageTraits>& stages, const ModelScale& scale);

/// The rules in a file that holds either them alone, or them under "rules".
std::string rules_in_file(const std::string& path);

}  // namespace sconce::rules
