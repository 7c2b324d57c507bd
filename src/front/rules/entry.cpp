#include "rules/entry.hpp"

#include <algorithm>
#include <cmath>

namespace sconce::line {
namespace {

using Json = nlohmann::json;

std::string shortened(const Json& value) {
    constexpr std::size_t longest = 80;
    std::string text = value.dump();
    if (text.size() <= longest) return text;
    std::size_t end = longest;
    while ((text[end] & 0xC0) == 0x80) --end;  // not inside a letter
    return text.substr(0, end) + "...";
}

}  // namespace

void Entry::allow(std::initializer_list<std::string_view> keys) const {
    if (!value_->is_object()) refuse("must be a JSON object with some of: ", join(keys));
    for (const auto& entry : value_->items()) {
        if (std::find(keys.begin(), keys.end(), entry.key()) != keys.end()) continue;
        fail(SCONCE_ERROR_RECIPE, "unknown key ", shortened(entry.key()), " in ", path_, ". Did you mean \"",
             nearest(entry.key(), keys), "\"? The keys here are: ", join(keys));
    }
}

std::optional<Entry> Entry::find(const char* key) const {
    const auto found = value_->find(key);
    if (found == value_->end()) return std::nullopt;
    return Entry(*found, cat(path_, '.', key));
}

Entry Entry::at(const char* key, const char* wanted) const {
    std::optional<Entry> found = find(key);
    if (!found) fail(SCONCE_ERROR_RECIPE, path_, '.', key, " is missing, but must be ", wanted);
    return std::move(*found);
}

std::vector<Entry> Entry::list(std::size_t least, std::size_t most, const char* of_what) const {
    if (!value_->is_array() || value_->size() < least || value_->size() > most)
        refuse("must be a list of ", least == most ? "" : cat(least, " to "), most, ' ', of_what);
    std::vector<Entry> entries;
    for (const Json& element : *value_) entries.emplace_back(element, cat(path_, '[', entries.size(), ']'));
    return entries;
}

std::vector<Entry> Entry::one_or_more(std::size_t most, const char* of_what) const {
    return value_->is_array() ? list(1, most, of_what) : std::vector{*this};
}

double Entry::number(double low, double high) const {
    if (!value_->is_number() || value_->get<double>() < low || value_->get<double>() > high)
        refuse("must be a number from ", low, " to ", high);
    return value_->get<double>();
}

std::uint32_t Entry::whole_number(std::uint32_t low, std::uint32_t high) const {
    const double value = number(low, high);
    if (value != std::floor(value)) refuse("must be a whole number");
    return static_cast<std::uint32_t>(value);
}

bool Entry::flag() const {
    if (!value_->is_boolean()) refuse("must be true or false");
    return value_->get<bool>();
}

std::string Entry::text() const {
    std::string found = value_->is_string() ? value_->get<std::string>() : "";
    if (found.empty() || found.find('\0') != std::string::npos) refuse("must be some text");
    return found;
}

std::size_t Entry::one_of(std::span<const std::string_view> known, const char* kind) const {
    constexpr std::size_t most_shown = 20;
    const std::string given = text();
    const auto found = std::find(known.begin(), known.end(), given);
    if (found == known.end()) {
        refuse("there is no such ", kind, ". Did you mean \"", nearest(given, known), "\"?",
               known.size() > most_shown ? "" : cat(" The choice is: ", join(known)));
    }
    return static_cast<std::size_t>(found - known.begin());
}

std::size_t Entry::choice(std::span<const std::string_view> known, const char* kind) const {
    const auto found = std::ranges::find(known, lower_case(text()), lower_case);
    return found != known.end() ? static_cast<std::size_t>(found - known.begin()) : one_of(known, kind);
}

std::string Entry::shown() const { return shortened(*value_); }

}  // namespace sconce::line
