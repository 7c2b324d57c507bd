#include "base/pixel_size.hpp"

#include <charconv>
#include <string>
#include <utility>

#include "base/json_field.hpp"

namespace sconce {
namespace {

/// A number, and the text after it. The number is zero if there is none.
std::pair<double, std::string_view> split_number(std::string_view text) {
    text = trim(text);
    double number = 0;
    const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    return {number, trim(text.substr(static_cast<std::size_t>(rest - text.data())))};
}

/// Zero for an unknown unit.
double in_millimetres(double number, std::string_view unit) {
    if (unit == "\xC2\xB5m" || unit == "\xCE\xBCm") unit = "um";
    for (const LengthUnit& known : length_units) {
        // Dividing gives the double that the same size has when it is written in millimetres.
        if (known.name == unit) return known.millimetres < 1 ? number / 1000 : number * known.millimetres;
    }
    return 0;
}

}  // namespace

bool is_plausible(PixelSize size) { return size.x >= 1e-9 && size.x <= 1e9 && size.y >= 1e-9 && size.y <= 1e9; }

std::optional<PixelSize> parse_pixel_size(std::string_view text) {
    std::string lower = lower_case(text);
    if (const std::size_t sign = lower.find("\xC3\x97"); sign != std::string::npos) lower.erase(sign, 1)[sign] = 'x';
    const std::string_view both = lower;
    const std::size_t cross = both.find('x');
    const auto [width, own_unit] = split_number(both.substr(0, cross));
    const auto [height, unit] = split_number(both.substr(cross == std::string_view::npos ? 0 : cross + 1));
    const PixelSize size{in_millimetres(width, own_unit.empty() ? unit : own_unit), in_millimetres(height, unit)};
    return is_plausible(size) ? std::optional(size) : std::nullopt;
}

PixelSize read_pixel_size(const JsonField& object) {
    const auto read = [](const JsonField& field) {
        const std::optional<PixelSize> size = parse_pixel_size(field.text(pixel_size_form));
        if (!size) field.reject("must be ", pixel_size_form);
        return *size;
    };
    const std::optional<JsonField> given = object.field("pixel_size");
    if (!given) return {};
    if (!given->json().is_object()) return read(*given);
    given->allow({"x", "y"});
    return {read(given->required("x", "a pixel's width")).x, read(given->required("y", "a pixel's height")).y};
}

}  // namespace sconce
