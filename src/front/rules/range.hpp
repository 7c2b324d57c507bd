// The values of a measure that a rule is about.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace sconce {
class JsonField;
}

namespace sconce::rules {

struct Range {
    static constexpr double none = std::numeric_limits<double>::infinity();

    double low = -none, high = none;
    bool with_low = true, with_high = true;
    std::optional<double> other_than;

    bool holds(double value) const;

    /// Whether it shares any value with `possible`, or with `whole` any whole number.
    bool meets(const Range& possible, bool whole) const;

    /// "above 2 mm and at most 5 mm".
    std::string text(std::string_view unit) const;

    /// With as many digits as tell `value` from the limits.
    std::string show(double value) const;
};

/// Only a count may be "not" a value.
Range read_range(const JsonField& field, bool is_count);

}  // namespace sconce::rules
