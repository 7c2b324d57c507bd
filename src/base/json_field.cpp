#include "base/json_field.hpp"

#include <algorithm>
#include <cmath>

namespace sconce {

void check_format(const nlohmann::json& object, int newest) {
    if (!object.is_object() || !object.contains("format") || !object["format"].is_number()) return;
    if (object["format"] > newest) {
        fail(SCONCE_ERROR_RECIPE, "it has format ", object["format"].dump(),
             ", and this version of Sconce reads format ", newest, ". Install a newer Sconce");
    }
}

std::string JsonField::shown(const nlohmann::json& value) {
    constexpr std::size_t longest = 80;
    std::string text = value.dump();
    if (text.size() <= longest) return text;
    std::size_t end = longest;
    while ((text[end] & 0xC0) == 0x80) --end;  // not inside a letter
    return text.substr(0, end) + "...";
}

void JsonField::allow(Keys known, std::span<const std::string> unlisted) const {
    if (!value_->is_object()) reject("must be a JSON object", known.size() == 0 ? "" : " with some of: ", join(known));
    for (const auto& entry : value_->items()) {
        if (std::find(known.begin(), known.end(), entry.key()) != known.end()) continue;
        if (std::find(unlisted.begin(), unlisted.end(), entry.key()) != unlisted.end()) continue;
        fail(SCONCE_ERROR_RECIPE, "unknown key ", shown(entry.key()), path_.empty() ? "" : " in ", path_, ". ",
             known.size() == 0
                 ? "This task has no settings"
                 : cat("Did you mean \"", nearest(entry.key(), known), "\"? The keys here are: ", join(known)));
    }
}

std::vector<JsonField> JsonField::list(std::size_t least, std::size_t most, const char* of_what) const {
    if (!value_->is_array() || value_->size() < least || value_->size() > most)
        reject("must be a list of ", least == most ? "" : cat(least, " to "), most, ' ', of_what);
    std::vector<JsonField> elements;
    for (const nlohmann::json& element : *value_) elements.emplace_back(element, cat(path_, '[', elements.size(), ']'));
    return elements;
}

std::vector<JsonField> JsonField::one_or_more(std::size_t most, const char* of_what) const {
    return value_->is_array() ? list(1, most, of_what) : std::vector<JsonField>(1, *this);
}

double JsonField::number(double low, double high) const {
    if (!value_->is_number() || value_->get<double>() < low || value_->get<double>() > high)
        reject("must be a number from ", low, " to ", high);
    return value_->get<double>();
}

int JsonField::integer(int low, int high) const {
    const double value = value_->is_number() ? value_->get<double>() : NAN;
    if (value != std::floor(value) || value < low || value > high)
        reject("must be a whole number from ", low, " to ", high);
    return static_cast<int>(value);
}

std::string JsonField::text(const char* wanted) const {
    std::string found = value_->is_string() ? value_->get<std::string>() : "";
    if (found.empty() || found.find('\0') != std::string::npos) reject("must be ", wanted);
    return found;
}

std::size_t JsonField::one_of(std::span<const std::string_view> known, const char* kind) const {
    constexpr std::size_t most_shown = 20;
    const std::string given = text();
    const auto found = std::find(known.begin(), known.end(), given);
    if (found == known.end()) {
        reject("there is no such ", kind, ". Did you mean \"", nearest(given, known), "\"?",
               known.size() > most_shown ? "" : cat(" The choice is: ", join(known)));
    }
    return static_cast<std::size_t>(found - known.begin());
}

std::size_t JsonField::word(std::span<const std::string_view> known, const char* kind) const {
    const auto found = std::ranges::find(known, lower_case(text()), lower_case);
    return found != known.end() ? static_cast<std::size_t>(found - known.begin()) : one_of(known, kind);
}

const nlohmann::json* JsonField::find(const char* key) const {
    const auto entry = value_->find(key);
    return entry == value_->end() ? nullptr : &*entry;
}

std::optional<JsonField> JsonField::field(const char* key) const {
    const nlohmann::json* value = find(key);
    return value != nullptr ? std::optional(JsonField(*value, path_of(key))) : std::nullopt;
}

JsonField JsonField::required(const char* key, const char* wanted) const {
    std::optional<JsonField> found = field(key);
    if (!found) refuse(key, wanted);
    return std::move(*found);
}

std::optional<int> JsonField::integer(const char* key, int low, int high) const {
    const std::optional<JsonField> found = field(key);
    return found ? std::optional(found->integer(low, high)) : std::nullopt;
}

std::optional<double> JsonField::number(const char* key, double low, double high) const {
    const std::optional<JsonField> found = field(key);
    return found ? std::optional(found->number(low, high)) : std::nullopt;
}

std::optional<std::string> JsonField::text(const char* key, const char* wanted) const {
    const std::optional<JsonField> found = field(key);
    return found ? std::optional(found->text(wanted)) : std::nullopt;
}

std::optional<bool> JsonField::flag(const char* key) const {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_boolean()) refuse(key, "true or false");
    return value->get<bool>();
}

void JsonField::refuse(const char* key, const std::string& wanted) const {
    const nlohmann::json* value = find(key);
    fail(SCONCE_ERROR_RECIPE, path_of(key), " is ", value != nullptr ? shown(*value) : "missing", ", but must be ",
         wanted);
}

void JsonField::only_if(bool applies, const char* key, const char* when) const {
    if (!applies && find(key) != nullptr) fail(SCONCE_ERROR_RECIPE, path_of(key), " has an effect only ", when);
}

}  // namespace sconce
