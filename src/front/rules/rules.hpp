// The rules for pass or fail, once they are known to suit a model. docs/rules.md gives their JSON.
#pragma once

#include "rules/expected_frame.hpp"
#include "rules/rule.hpp"

namespace sconce::rules {

struct Rules {
    std::vector<Rule> fail_if;  ///< In a pipeline, those of its stages' recipes come last.
    Zones ignored;
    std::vector<ExpectedFrame> frames;  ///< A frame must suit them all.
    bool allows_empty = false, allows_top = false;

    std::vector<StageInfo> stages;

    /// For each stage, the first rule that is about it or about a stage that it feeds.
    std::vector<std::optional<std::uint32_t>> first_rule;

    std::string json;  ///< Without comments and layout, and with the keys in order.
    std::string sha256;
    std::uint64_t revision = 0;
};

/// Empty for JSON's null. Fails for any rule that could never fire on what `stages` give.
std::optional<Rules> read_rules(std::string_view json, const std::vector<StageInfo>& stages);

/// The rules in a file that holds either them alone, or them under "rules".
std::string rules_in_file(const std::string& path);

}  // namespace sconce::rules
