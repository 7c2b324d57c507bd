#include "recipe/section.hpp"

#include <algorithm>
#include <cmath>

namespace sconce {
namespace {

using nlohmann::json;

std::string shown(const json& value) {
    const std::string text = value.dump(-1, ' ', true);
    return text.size() <= 60 ? text : text.substr(0, 60) + "...";
}

}  // namespace

void check_format(const json& object, int newest) {
    if (!object.is_object() || !object.contains("format") || !object["format"].is_number()) return;
    if (object["format"] > newest) {
        fail(SCONCE_ERROR_RECIPE, "it has format ", object["format"].dump(),
             ", and this version of Sconce reads format ", newest, ". Install a newer Sconce");
    }
}

Section::Section(const json& object, std::string path, std::initializer_list<std::string_view> known)
    : object_(object), path_(std::move(path)) {
    if (!object.is_object()) {
        fail(SCONCE_ERROR_RECIPE, path_.empty() ? "it" : path_.substr(0, path_.size() - 1), " is ", shown(object),
             ", but must be a JSON object");
    }
    for (const auto& entry : object.items()) {
        if (std::find(known.begin(), known.end(), entry.key()) != known.end()) continue;
        fail(SCONCE_ERROR_RECIPE, "unknown key ", shown(path_ + entry.key()), ". ",
             known.size() == 0
                 ? "This task has no settings"
                 : cat("Did you mean \"", nearest(entry.key(), known), "\"? The keys here are: ", join(known)));
    }
}

const json* Section::find(const char* key) const {
    const auto entry = object_.find(key);
    return entry == object_.end() ? nullptr : &*entry;
}

std::optional<int> Section::integer(const char* key, int low, int high) const {
    const json* value = find(key);
    if (value == nullptr) return std::nullopt;
    const double number = value->is_number() ? value->get<double>() : NAN;
    if (number != std::floor(number) || number < low || number > high) {
        refuse(key, cat("a whole number from ", low, " to ", high));
    }
    return static_cast<int>(number);
}

std::optional<double> Section::number(const char* key, double low, double high) const {
    const json* value = find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || *value < low || *value > high) refuse(key, cat("a number from ", low, " to ", high));
    return value->get<double>();
}

std::optional<std::string> Section::text(const char* key, const char* wanted) const {
    const json* value = find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_string() || value->get_ref<const std::string&>().empty()) refuse(key, wanted);
    return value->get<std::string>();
}

std::optional<bool> Section::flag(const char* key) const {
    const json* value = find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_boolean()) refuse(key, "true or false");
    return value->get<bool>();
}

void Section::refuse(const char* key, const std::string& wanted) const {
    const json* value = find(key);
    fail(SCONCE_ERROR_RECIPE, path_, key, " is ", value != nullptr ? shown(*value) : "missing", ", but must be ",
         wanted);
}

void Section::only_if(bool applies, const char* key, const char* when) const {
    if (!applies && find(key) != nullptr) fail(SCONCE_ERROR_RECIPE, path_, key, " has an effect only ", when);
}

}  // namespace sconce
