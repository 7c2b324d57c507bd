// One JSON object of a recipe, read key by key with checks.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/encoding.hpp"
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

class Section {
public:
    /// `path` is "" or, for example, "input.". Refuses any key that is not `known`.
    Section(const nlohmann::json& object, std::string path, std::initializer_list<std::string_view> known);

    const nlohmann::json* find(const char* key) const;
    std::optional<int> integer(const char* key, int low, int high) const;
    std::optional<double> number(const char* key, double low, double high) const;
    std::optional<std::string> text(const char* key, const char* wanted) const;
    std::optional<bool> flag(const char* key) const;

    template <class T, std::size_t N>
    std::optional<T> choice(const char* key, const std::array<Choice<T>, N>& choices, bool required) const {
        const nlohmann::json* value = find(key);
        if (value == nullptr && !required) return std::nullopt;
        std::array<const char*, N> names{};
        for (std::size_t i = 0; i < N; ++i) {
            names[i] = choices[i].name;
            if (value != nullptr && value->is_string() && lower_case(value->get<std::string>()) == names[i]) {
                return choices[i].value;
            }
        }
        refuse(key, cat("one of: ", join(names)));
    }

    /// Fails with what was found at `key`, and what is `wanted` there.
    [[noreturn]] void refuse(const char* key, const std::string& wanted) const;

    /// Fails if `key` is given although it would have no effect.
    void only_if(bool applies, const char* key, const char* when) const;

private:
    const nlohmann::json& object_;
    std::string path_;
};

}  // namespace sconce
