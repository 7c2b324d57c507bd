// Nearest upsampling and the joining of channels that follows it, as in a U-Net's decoder or a detector's neck.
// On a GPU the same kernel also stands for either of them alone.
#include <algorithm>

#include "torchscript/rewrites/concat_kernel.hpp"
#include "torchscript/rewrites/rewrites.hpp"

namespace sconce::rewrites {
namespace {

/// Its other form takes a size and factors together.
bool is_upsampling(const Step& step) {
    return step.is({"aten::upsample_nearest2d"}) && step["scales_h"].is_none && step["scales_w"].is_none &&
           step["output_size"].is_none != step["scale_factors"].is_none;
}

/// The step that joins the channels of all that `list` makes, if it does that.
const Step* concatenation_of(const Step* list) {
    const Step* cat = list != nullptr && list->is({"prim::ListConstruct"}) ? list->only_user() : nullptr;
    const bool joins = cat != nullptr && cat->is({"aten::cat"}) && (*cat)["dim"].number() == 1.0;
    return joins && !list->inputs.empty() && list->inputs.size() <= most_pieces ? cat : nullptr;
}

/// A piece that one of the match's steps makes is one that grows.
void add_piece(Match& match, const Operand* piece) {
    std::vector<ConcatPlan::Growth>& pieces = std::get<ConcatPlan>(match.plan).pieces;
    if (std::ranges::find(match.steps, piece->producer) == match.steps.end()) {
        match.inputs.push_back(piece);
        pieces.push_back(ConcatPlan::Growth::none);
        return;
    }
    const Step& upsample = *piece->producer;
    const bool by_factors = upsample["output_size"].is_none;
    match.inputs.insert(match.inputs.end(),
                        {upsample.input(0), &upsample[by_factors ? "scale_factors" : "output_size"]});
    pieces.push_back(by_factors ? ConcatPlan::Growth::by_factors : ConcatPlan::Growth::to_size);
}

Match joining(const Steps& upsamplings, const Step& list, const Step& cat) {
    Match match{upsamplings, {}, ConcatPlan()};
    for (const auto& [name, piece] : list.inputs) add_piece(match, piece);
    match.steps.insert(match.steps.end(), {&list, &cat});
    return match;
}

}  // namespace

Matches match_upsample_concat(const Step& step, const RewriteTarget& /*target*/) {
    const Step* list = is_upsampling(step) ? step.only_user() : nullptr;
    const Step* cat = concatenation_of(list);
    if (cat == nullptr) return {};
    Steps upsamplings;
    for (const Step* earlier = &step; earlier != nullptr && earlier != list; earlier = earlier->next) {
        if (is_upsampling(*earlier) && earlier->only_user() == list) upsamplings.push_back(earlier);
    }
    return {joining(upsamplings, *list, *cat)};
}

Matches match_concat(const Step& step, const RewriteTarget& target) {
    const Step* cat = target.gpu ? concatenation_of(&step) : nullptr;
    return cat != nullptr ? Matches{joining({}, step, *cat)} : Matches();
}

Matches match_upsample(const Step& step, const RewriteTarget& target) {
    if (!target.gpu || !is_upsampling(step)) return {};
    Match match{{&step}, {}, ConcatPlan()};
    add_piece(match, step.output);
    return {match};
}

}  // namespace sconce::rewrites
