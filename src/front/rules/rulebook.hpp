#pragma once

#include <memory>

#include "rules/rules.hpp"
#include "transport/options.hpp"

namespace sconce::rules {

/// The rules of one model handle: its recipe's, unless the host has set others. It is a value, so a change that fails
/// leaves the old one as it was.
class Rulebook {
public:
    /// Rules that the host has set, with the name that errors give them.
    struct Live {
        std::string json, origin;
    };

    /// For another model behind the handle. Rules in `options` come first, then the model's own, and last the live
    /// rules of the earlier model.
    Rulebook for_model(std::shared_ptr<const message::Opened> model, const Options& options) const;

    bool is_live() const { return live_.has_value(); }

    /// Null brings back the recipe's.
    Rulebook with(const char* json) const;

    /// Null if there are none.
    const std::shared_ptr<const Rules>& in_force() const { return in_force_; }

    /// Whether the host's rules stand in place of different ones in the recipe.
    bool overrides_recipe() const { return overrides_recipe_; }

private:
    void settle();

    std::shared_ptr<const message::Opened> model_;
    PixelSize pixel_size_;  ///< The option's.
    std::optional<Live> live_;
    std::shared_ptr<const Rules> in_force_;
    std::uint64_t last_revision_ = 0;
    bool overrides_recipe_ = false;
};

}  // namespace sconce::rules
