#include "torchscript/rewrites/rewrites.hpp"

#include <algorithm>
#include <set>

namespace sconce::rewrites {
namespace {

struct Rewrite {
    const char* name;
    Matches (*match)(const Step&, const RewriteTarget&);
};

/// An earlier one has the first choice of steps.
constexpr Rewrite table[] = {{"convolution", match_convolution}, {"linear", match_linear},
                             {"max_pool", match_max_pool},       {"upsample_concat", match_upsample_concat},
                             {"concat", match_concat},           {"upsample", match_upsample},
                             {"layer_norm", match_layer_norm},   {"pointwise", match_pointwise}};

}  // namespace

Found find_rewrites(const GraphIR& graph_ir, RewriteTarget target, std::span<const std::string> left_out) {
    const auto is_wanted = [&](const char* name) { return std::ranges::find(left_out, name) == left_out.end(); };
    target.winograd = is_wanted("winograd");
    std::set<const Step*> taken;
    const auto is_possible = [&](const Match& match) {
        return std::ranges::none_of(match.steps, [&](const Step* step) { return taken.contains(step); }) &&
               can_join(match.steps);
    };

    Found found;
    for (const Rewrite& rewrite : table) {
        if (!is_wanted(rewrite.name)) continue;
        int places = 0;
        int by_winograd = 0;
        for (const Step& step : graph_ir.steps) {
            const Matches matches = rewrite.match(step, target);
            const auto best = std::ranges::find_if(matches, is_possible);
            if (best == matches.end()) continue;
            taken.insert(best->steps.begin(), best->steps.end());
            found.matches.emplace_back(rewrite.name, *best);
            ++places;
            if (const auto* layer = std::get_if<LayerPlan>(&best->plan); layer && layer->winograd) ++by_winograd;
        }
        if (places > 0) found.counts.emplace_back(rewrite.name, places);
        if (by_winograd > 0) found.counts.emplace_back("winograd", by_winograd);
    }
    return found;
}

}  // namespace sconce::rewrites
