// The model that the properties name. Once it is open, a new path or new rules take effect while frames flow.
#pragma once

#include <mutex>
#include <sconce/sconce.hpp>

namespace sconce::gst {

/// A call that throws changes nothing.
class ModelChoice {
public:
    void open();
    void close();

    /// Changes all three together. A recipe's path or rules that are "" are not given.
    void set_product(const std::string& path, const std::string& recipe_path = "", const std::string& rules = "");
    void set_options(const std::string& options);

    /// "" brings back the recipe's.
    void set_rules(const std::string& json);

    std::shared_ptr<const Model> model() const;
    std::string path() const;
    std::string options() const;

    /// Those in force, once the model is open.
    std::string rules() const;

private:
    /// It belongs to the first model that is open with it. A later model gets it only if it brings none of its own.
    struct Override {
        std::string text;
        bool is_used = false, is_inherited = false;
    };

    void mark_overrides_used();

    mutable std::mutex mutex_;
    std::string path_, other_options_;
    Override recipe_option_, rules_option_, rules_;
    std::shared_ptr<const Model> model_;
};

}  // namespace sconce::gst
