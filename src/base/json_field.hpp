// The one validator for the JSON that users write: recipes, pipelines and rules.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"

namespace sconce {

template <class T>
struct Choice {
    const char* name;
    T value;
};

/// Call it before reading any key, because a newer format brings keys that are unknown here.
void check_format(const nlohmann::json& object, int newest);

/// A value, with the path that errors name it by: "" at the top, or for example "stages[1].take".
/// Every check fails with SCONCE_ERROR_RECIPE.
class JsonField {
public:
    using Keys = std::initializer_list<std::string_view>;

    JsonField(const nlohmann::json& value, std::string path) : value_(&value), path_(std::move(path)) {}
    JsonField(const nlohmann::json& object, std::string path, Keys known) : JsonField(object, std::move(path)) {
        allow(known);
    }

    const nlohmann::json& json() const { return *value_; }

    // This value.

    /// Fails unless it is an object with no other keys. The message leaves out those that are `unlisted`.
    void allow(Keys known, std::span<const std::string> unlisted = {}) const;
    std::vector<JsonField> list(std::size_t least, std::size_t most, const char* of_what) const;

    /// This value, or each of its elements if it is a list.
    std::vector<JsonField> one_or_more(std::size_t most, const char* of_what) const;

    double number(double low, double high) const;
    int integer(int low, int high) const;
    std::string text(const char* wanted = "some text") const;

    /// The place of this text among `known`, which are the `kind`s that there are.
    std::size_t one_of(std::span<const std::string_view> known, const char* kind) const;

    /// The same for Sconce's own words, which may be in any letter case.
    std::size_t word(std::span<const std::string_view> known, const char* kind) const;

    /// Fails with the path, the value, and then `why`.
    template <class... Parts>
    [[noreturn]] void reject(const Parts&... why) const {
        fail(SCONCE_ERROR_RECIPE, path_.empty() ? "it" : path_, " is ", shown(*value_), ", but ", why...);
    }

    // The members of an object. Each is empty or null if its key is absent.

    std::optional<JsonField> field(const char* key) const;
    JsonField required(const char* key, const char* wanted) const;
    const nlohmann::json* find(const char* key) const;
    std::optional<int> integer(const char* key, int low, int high) const;
    std::optional<double> number(const char* key, double low, double high) const;
    std::optional<std::string> text(const char* key, const char* wanted) const;
    std::optional<bool> flag(const char* key) const;

    template <class T, std::size_t N>
    std::optional<T> choice(const char* key, const std::array<Choice<T>, N>& choices, bool is_required) const {
        const nlohmann::json* value = find(key);
        if (value == nullptr && !is_required) return std::nullopt;
        const std::string given = value != nullptr && value->is_string() ? lower_case(value->get<std::string>()) : "";
        std::array<const char*, N> names{};
        for (std::size_t i = 0; i < N; ++i) {
            names[i] = choices[i].name;
            if (given == names[i]) return choices[i].value;
        }
        refuse(key, cat("one of: ", join(names)));
    }

    /// Fails with what was found at `key`, and what is `wanted` there.
    [[noreturn]] void refuse(const char* key, const std::string& wanted) const;

    /// Fails if `key` is given although it would have no effect.
    void only_if(bool applies, const char* key, const char* when) const;

private:
    static std::string shown(const nlohmann::json& value);
    std::string path_of(const char* key) const { return cat(path_, path_.empty() ? "" : ".", key); }

    const nlohmann::json* value_;
    std::string path_;
};

}  // namespace sconce
