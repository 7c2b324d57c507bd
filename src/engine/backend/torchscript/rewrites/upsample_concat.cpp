// Nearest upsampling and the joining of channels that follows it, as in a U-Net's decoder or a detector's neck.
#include <algorithm>

#include "torchscript/rewrites/concat_kernel.hpp"
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {

Matches match_upsample_concat(const Step& step, const RewriteTarget& /*target*/) {
    const Step* list = step.is({"aten::upsample_nearest2d"}) ? step.only_user() : nullptr;
    const Step* cat = list != nullptr && list->is({"prim::ListConstruct"}) ? list->only_user() : nullptr;
    if (cat == nullptr || !cat->is({"aten::cat"}) || (*cat)["dim"].number() != 1.0) return {};
    if (list->inputs.size() > most_pieces) return {};

    Match match;
    ConcatPlan plan;
    for (const Step* earlier = &step; earlier != nullptr && earlier != list; earlier = earlier->next) {
        // Its other form takes a size and factors together.
        const bool grows = earlier->is({"aten::upsample_nearest2d"}) && earlier->only_user() == list &&
                           (*earlier)["scales_h"].is_none && (*earlier)["scales_w"].is_none &&
                           (*earlier)["output_size"].is_none != (*earlier)["scale_factors"].is_none;
        if (grows) match.steps.push_back(earlier);
    }
    if (match.steps.empty()) return {};
    for (const auto& [name, piece] : list->inputs) {
        if (std::ranges::find(match.steps, piece->producer) == match.steps.end()) {
            match.inputs.push_back(piece);
            plan.pieces.push_back(ConcatPlan::Growth::none);
            continue;
        }
        const Step& upsample = *piece->producer;
        const bool by_factors = upsample["output_size"].is_none;
        match.inputs.insert(match.inputs.end(),
                            {upsample.input(0), &upsample[by_factors ? "scale_factors" : "output_size"]});
        plan.pieces.push_back(by_factors ? ConcatPlan::Growth::by_factors : ConcatPlan::Growth::to_size);
    }
    match.steps.insert(match.steps.end(), {list, cat});
    match.plan = plan;
    return {match};
}

}  // namespace sconce::rewrites
