// The size of a pixel on the part, and the units that users give lengths in.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace sconce {

class JsonField;

/// In millimetres, unless its user says otherwise. Zero: not known.
struct PixelSize {
    double x = 0, y = 0;

    bool is_known() const { return x > 0; }
    PixelSize or_else(PixelSize other) const { return is_known() ? *this : other; }
    bool operator==(const PixelSize&) const = default;
    void fields(auto& io) { io(x, y); }
};

/// Whether both sides are numbers that a pixel can have.
bool is_plausible(PixelSize size);

struct LengthUnit {
    std::string_view name;
    double millimetres;
};

inline constexpr std::array<LengthUnit, 4> length_units{{{"mm", 1}, {"um", 1e-3}, {"cm", 10}, {"in", 25.4}}};

/// Reads "0.05mm", "50x60um" or "0.05 mm x 0.06 mm". Empty for anything else.
std::optional<PixelSize> parse_pixel_size(std::string_view text);

/// What parse_pixel_size wants, for messages.
constexpr const char* pixel_size_form =
    "a size with its unit (mm, um, cm or in) and a decimal point, such as \"0.05mm\" or \"50um\", or a width and a "
    "height, such as \"0.05x0.06mm\"";

/// The key "pixel_size" of an object: such a text, or an object with one for "x" and one for "y". Zero if it is absent.
PixelSize read_pixel_size(const JsonField& object);

}  // namespace sconce
