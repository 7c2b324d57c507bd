#include "model_choice.hpp"

#include <nlohmann/json.hpp>

#include "owned.hpp"

namespace sconce::gst {
namespace {

/// One key=value. A value in quotes may hold semicolons.
constexpr const char* entry_pattern = R"((?:[^;=]*=\s*(?:"[^"]*")+)?[^;]*)";

std::string joined(std::initializer_list<std::string> entries) {
    std::string options;
    for (const std::string& entry : entries) {
        if (!entry.empty()) options += (options.empty() ? "" : ";") + entry;
    }
    return options;
}

std::string recipe_entry(const std::string& path) {
    std::string entry = "recipe=\"";
    for (const char letter : path) entry.append(letter == '"' ? 2 : 1, letter);
    return entry + '"';
}

bool brings_a_recipe(const std::string& path, const std::string& options) {
    return !nlohmann::json::parse(inspect(path, options)).value("recipe_origin", nlohmann::json()).is_null();
}

bool has_rules(const Model& model) { return model.rules() != "null"; }

}  // namespace

void ModelChoice::open() {
    const std::lock_guard lock(mutex_);
    if (path_.empty()) throw Exception(SCONCE_ERROR_ARGUMENT, "no model is named. Set the property model to its path");
    const bool skips_recipe =
        recipe_option_.is_inherited && !recipe_option_.text.empty() && brings_a_recipe(path_, other_options_);
    const std::string options = joined({other_options_, skips_recipe ? "" : recipe_option_.text});
    const bool tries_without_file = rules_option_.is_inherited || rules_option_.text.empty();
    auto opened =
        std::make_shared<const Model>(path_, tries_without_file ? options : joined({options, rules_option_.text}));
    if (!rules_.text.empty() && !(rules_.is_inherited && has_rules(*opened))) opened->set_rules(rules_.text.c_str());
    if (tries_without_file && !rules_option_.text.empty() && !has_rules(*opened)) {
        opened.reset();
        opened = std::make_shared<const Model>(path_, joined({options, rules_option_.text}));
    }
    model_ = std::move(opened);
    mark_overrides_used();
}

void ModelChoice::close() {
    const std::lock_guard lock(mutex_);
    model_.reset();
}

void ModelChoice::set_product(const std::string& path, const std::string& recipe_path, const std::string& rules) {
    // Copied first, since nothing may throw once the new model serves.
    std::string new_path = path;
    Override new_recipe{recipe_path.empty() ? "" : recipe_entry(recipe_path)}, new_rules{rules};

    const std::lock_guard lock(mutex_);
    if (model_) {
        auto product = sized<sconce_product>();
        product.path = path.c_str();
        product.rules = rules.empty() ? nullptr : rules.c_str();
        product.options = new_recipe.text.c_str();
        check(sconce_swap_product(model_->handle(), &product));
    }
    for (Override* old : {&recipe_option_, &rules_option_, &rules_})
        old->is_inherited |= old->is_used && (model_ || path != path_);
    path_.swap(new_path);
    if (!recipe_path.empty()) recipe_option_ = std::move(new_recipe);
    if (!rules.empty()) rules_ = std::move(new_rules);
    if (model_) mark_overrides_used();
}

void ModelChoice::set_options(const std::string& options) {
    std::string others, recipe, rules;
    const Owned<GRegex, g_regex_unref> pattern(g_regex_new(entry_pattern, G_REGEX_RAW, {}, nullptr));
    GMatchInfo* found = nullptr;
    g_regex_match(pattern.get(), options.c_str(), G_REGEX_MATCH_NOTEMPTY, &found);
    for (const Owned<GMatchInfo, g_match_info_free> match(found); g_match_info_matches(found);
         g_match_info_next(found, nullptr)) {
        const Owned<gchar, g_free> entry(g_match_info_fetch(found, 0));
        const auto sets = [&](const char* key) {
            return g_regex_match_simple(key, entry.get(), GRegexCompileFlags(G_REGEX_RAW | G_REGEX_CASELESS), {});
        };
        std::string& kind = sets(R"(^\s*recipe\s*=)") ? recipe : sets(R"(^\s*rules\s*=)") ? rules : others;
        kind = joined({kind, entry.get()});
    }

    const std::lock_guard lock(mutex_);
    if (model_) throw Exception(SCONCE_ERROR_OPTION, "the model is open. Set the element to NULL first");
    other_options_ = std::move(others);
    recipe_option_ = {std::move(recipe)};
    rules_option_ = {std::move(rules)};
}

void ModelChoice::set_rules(const std::string& json) {
    Override given{json};
    const std::lock_guard lock(mutex_);
    if (model_) model_->set_rules(json.empty() ? nullptr : json.c_str());
    given.is_used = model_ != nullptr;
    rules_ = std::move(given);
}

std::shared_ptr<const Model> ModelChoice::model() const {
    const std::lock_guard lock(mutex_);
    return model_;
}

std::string ModelChoice::path() const {
    const std::lock_guard lock(mutex_);
    return path_;
}

std::string ModelChoice::options() const {
    const std::lock_guard lock(mutex_);
    return joined({other_options_, recipe_option_.text, rules_option_.text});
}

std::string ModelChoice::rules() const {
    const std::lock_guard lock(mutex_);
    return model_ ? model_->rules() : rules_.text;
}

void ModelChoice::mark_overrides_used() { recipe_option_.is_used = rules_option_.is_used = rules_.is_used = true; }

}  // namespace sconce::gst
