#include "rules/rulebook.hpp"

#include "base/error.hpp"

namespace sconce::rules {
namespace {

std::optional<Rules> read(const std::string& json, const std::string& origin, const message::Opened& model,
                          PixelSize option) {
    try {
        return read_rules(json, stages_of(model), {option, model.pixel_size});
    } catch (const Error& error) {
        fail(error.status(), origin, origin.empty() ? "" : ": ", error.what());
    }
}

}  // namespace

Rulebook Rulebook::for_model(std::shared_ptr<const message::Opened> model, const Options& options) const {
    Rulebook next = *this;
    next.model_ = std::move(model);
    next.pixel_size_ = options.pixel_size;
    const bool has_inherited_recipe = options.recipe_is_inherited && !options.recipe.empty();
    const bool brings_its_own = !next.model_->rules.empty() && !has_inherited_recipe;
    if (options.rules_text) {
        next.live_ = {*options.rules_text, "the given rules"};
    } else if (options.rules && !options.rules->empty()) {
        next.live_ = {rules_in_file(*options.rules), *options.rules};
    } else if (options.rules || brings_its_own) {
        next.live_.reset();
    } else if (live_) {
        next.live_->origin = "the live rules, which stay for a model without its own unless the swap has rules=";
    }
    next.settle();
    return next;
}

Rulebook Rulebook::with(const char* json) const {
    Rulebook next = *this;
    next.live_ = json != nullptr ? std::optional(Live{json, ""}) : std::nullopt;
    next.settle();
    return next;
}

void Rulebook::settle() {
    // The recipe's must be right even while others stand in for them, since the host can ask for them back.
    std::optional<Rules> rules =
        model_->rules.empty() ? std::nullopt : read(model_->rules, model_->rules_origin, *model_, pixel_size_);
    const std::string of_recipe = rules ? rules->json : "";
    if (live_) rules = read(live_->json, live_->origin, *model_, pixel_size_);
    overrides_recipe_ = !of_recipe.empty() && (!rules || rules->json != of_recipe);
    if (rules) rules->revision = in_force_ && in_force_->json == rules->json ? last_revision_ : ++last_revision_;
    in_force_ = rules ? std::make_shared<const Rules>(std::move(*rules)) : nullptr;
}

}  // namespace sconce::rules
