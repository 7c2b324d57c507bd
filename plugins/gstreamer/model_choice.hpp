// The model that the properties name. Once it is open, a new path or new rules take effect while frames flow.
#pragma once

#include <mutex>
#include <sconce/sconce.hpp>

namespace sconce::gst {

/// A call that throws changes nothing.
class ModelChoice {
public:
    void open() {
        const std::lock_guard lock(mutex_);
        if (path_.empty())
            throw Exception(SCONCE_ERROR_ARGUMENT, "no model is named. Set the property model to its path");
        auto opened = std::make_shared<const Model>(path_, options_);
        if (!rules_.empty()) opened->set_rules(rules_.c_str());
        model_ = std::move(opened);
    }

    void close() {
        const std::lock_guard lock(mutex_);
        model_.reset();
    }

    void set_path(const std::string& path) {
        const std::lock_guard lock(mutex_);
        if (model_) model_->swap_to(path);
        path_ = path;
    }

    void set_options(const std::string& options) {
        const std::lock_guard lock(mutex_);
        if (model_) throw Exception(SCONCE_ERROR_OPTION, "the model is open. Set the element to NULL first");
        options_ = options;
    }

    /// "" brings back the recipe's.
    void set_rules(const std::string& json) {
        const std::lock_guard lock(mutex_);
        if (model_) model_->set_rules(json.empty() ? nullptr : json.c_str());
        rules_ = json;
    }

    std::shared_ptr<const Model> model() const { return read(model_); }
    std::string path() const { return read(path_); }
    std::string options() const { return read(options_); }

    /// Those in force, once the model is open.
    std::string rules() const {
        const std::shared_ptr<const Model> opened = model();
        return opened ? opened->rules() : read(rules_);
    }

private:
    template <class T>
    T read(const T& member) const {
        const std::lock_guard lock(mutex_);
        return member;
    }

    mutable std::mutex mutex_;
    std::string path_, options_, rules_;
    std::shared_ptr<const Model> model_;
};

}  // namespace sconce::gst
