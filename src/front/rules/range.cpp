#include "rules/range.hpp"

#include <algorithm>
#include <cmath>

#include "base/json_field.hpp"

namespace sconce::rules {
namespace {

constexpr double largest = 1e30;

/// 100 pixels of 0.1 x 0.1 mm are 1 mm2, though their product in binary is more.
bool is_at(double value, double limit) {
    return std::isfinite(limit) && std::abs(value - limit) <= 1e-12 * std::abs(limit);
}

std::string with_digits(double value, int digits) {
    std::array<char, 32> text{};
    return {text.data(),
            std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, digits).ptr};
}

void read_end(const JsonField& field, const char* open, const char* closed, double& limit, bool& with_limit) {
    const std::optional<JsonField> without = field.field(open);
    const std::optional<JsonField> with = field.field(closed);
    if (with && without) field.reject("may have only one of \"", open, "\" and \"", closed, '"');
    if (with || without) limit = (with ? with : without)->number(-largest, largest);
    with_limit = !without;
}

}  // namespace

bool Range::holds(double value) const {
    return (is_at(value, low) ? with_low : value > low) && (is_at(value, high) ? with_high : value < high) &&
           value != other_than;
}

bool Range::meets(const Range& possible, bool whole) const {
    const double from = std::max({low, possible.low, -2 * largest});
    const double to = std::min({high, possible.high, 2 * largest});
    const auto in_both = [&](double value) { return holds(value) && possible.holds(value); };
    if (!whole) return in_both((from + to) / 2);
    // An open end and other_than take away one each.
    return in_both(std::ceil(from)) || in_both(std::ceil(from) + 1) || in_both(std::ceil(from) + 2);
}

std::string Range::text(std::string_view unit) const {
    std::vector<std::string> parts;
    if (low != -none) parts.push_back(cat(with_low ? "at least " : "above ", with_digits(low, 12), unit));
    if (high != none) parts.push_back(cat(with_high ? "at most " : "below ", with_digits(high, 12), unit));
    if (other_than) parts.push_back(cat("not ", with_digits(*other_than, 12), unit));
    return join(parts, " and ");
}

std::string Range::show(double value) const {
    const auto looks_like = [&](double limit, int digits) {
        return !is_at(value, limit) && with_digits(value, digits) == with_digits(limit, digits);
    };
    int digits = 4;
    while (digits < 15 &&
           (std::abs(value) + 0.5 >= std::pow(10, digits) || looks_like(low, digits) || looks_like(high, digits)))
        ++digits;
    return with_digits(value, digits);
}

Range read_range(const JsonField& field, bool is_count) {
    if (!field.json().is_object() || field.json().empty())
        field.reject(R"(must say which values fail, as {"above": 2} does. There are also at_least, below and at_most)");
    if (is_count) {
        field.allow({"above", "at_least", "below", "at_most", "not"});
    } else {
        field.allow({"above", "at_least", "below", "at_most"});
    }
    Range range;
    read_end(field, "above", "at_least", range.low, range.with_low);
    read_end(field, "below", "at_most", range.high, range.with_high);
    if (const auto other = field.field("not")) range.other_than = other->number(0, largest);
    if (!range.meets({}, false) && !range.other_than)
        field.reject("no value is ", range.text(""), ". To fail on both sides of a range, write two rules");
    return range;
}

}  // namespace sconce::rules
