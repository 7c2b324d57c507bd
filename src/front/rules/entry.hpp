// A value in the rules' JSON, with the path that an error names it by.
#pragma once

#include <initializer_list>
#include <optional>

#include "base/error.hpp"
#include "base/json.hpp"

namespace sconce::line {

class Entry {
public:
    Entry(const nlohmann::json& value, std::string path) : value_(&value), path_(std::move(path)) {}

    const nlohmann::json& json() const { return *value_; }
    const std::string& path() const { return path_; }

    /// Fails unless this is an object with no other keys.
    void allow(std::initializer_list<std::string_view> keys) const;
    std::optional<Entry> find(const char* key) const;
    Entry at(const char* key, const char* wanted) const;

    std::vector<Entry> list(std::size_t least, std::size_t most, const char* of_what) const;

    /// This value, or each of its elements if it is a list.
    std::vector<Entry> one_or_more(std::size_t most, const char* of_what) const;

    double number(double low, double high) const;
    std::uint32_t whole_number(std::uint32_t low, std::uint32_t high) const;
    bool flag() const;
    std::string text() const;

    /// The place of this text among `known`, which are the `kind`s that there are.
    std::size_t one_of(std::span<const std::string_view> known, const char* kind) const;

    /// The same for Sconce's own words, which may be in any letter case.
    std::size_t choice(std::span<const std::string_view> known, const char* kind) const;

    /// Fails with the path, the value, and then `why`.
    template <class... Parts>
    [[noreturn]] void refuse(const Parts&... why) const {
        fail(SCONCE_ERROR_RECIPE, path_, " is ", shown(), ", but ", why...);
    }

private:
    std::string shown() const;

    const nlohmann::json* value_;
    std::string path_;
};

}  // namespace sconce::line
