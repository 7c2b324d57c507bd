// What was learned, for programs and for people.
#pragma once

#include "base/json.hpp"
#include "learn/draft_model.hpp"
#include "learn/statistics.hpp"

namespace sconce::learn {

/// An entry for each sample. Scores are in the model's own units.
nlohmann::ordered_json samples_json(const GoodImages& samples, const Thresholds& thresholds);

/// One page that needs no other file. `summary` is what sconce_learn returns.
std::string report_html(const nlohmann::ordered_json& summary, const GoodImages& samples, const Thresholds& thresholds,
                        const DraftModel& draft);

}  // namespace sconce::learn
