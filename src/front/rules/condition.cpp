#include "rules/condition.hpp"

#include "base/text.hpp"
#include "result/measures.hpp"

namespace sconce::rules {

std::string key_in(const LengthUnit* unit, std::string_view name, int dimension) {
    return unit == nullptr ? std::string(name) : cat(name, '_', unit->name, dimension == 2 ? "2" : "");
}

std::string Condition::unit_text() const {
    if (unit != nullptr) return cat(' ', unit->name, info().dimension == 2 ? "2" : "");
    return measure == Measure::angle ? " degrees" : (info().dimension > 0 ? " px" : "");
}

PixelSize Condition::scale(PixelSize pixel) const {
    if (unit != nullptr) return {pixel.x / unit->millimetres, pixel.y / unit->millimetres};
    return measure == Measure::angle && pixel.is_known() ? pixel : in_pixels;
}

}  // namespace sconce::rules
