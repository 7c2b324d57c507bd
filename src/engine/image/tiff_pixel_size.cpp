// A TIFF's resolution is most often that of a printer or a screen. Only ImageJ and OME say that it is a measurement.
#include <charconv>
#include <cmath>
#include <map>

#include "image/tiff_file.hpp"

namespace sconce {
namespace {

/// Zero for others. Inches are among those, because ImageJ takes them over from any file's dots per inch.
double millimetres_in(std::string_view unit) {
    static const std::map<std::string_view, double> units{
        {"m", 1e3},      {"meter", 1e3},     {"cm", 10},        {"mm", 1},           {"nm", 1e-6},
        {"um", 1e-3},    {"micron", 1e-3},   {"microns", 1e-3}, {"\xC2\xB5m", 1e-3}, {"\xCE\xBCm", 1e-3},
        {"\xB5m", 1e-3}, {"\\u00B5m", 1e-3}, {"&#181;m", 1e-3}, {"&#xB5;m", 1e-3}};
    const auto found = units.find(unit);
    return found == units.end() ? 0 : found->second;
}

/// The text from the first `start` to the next `end`.
std::string_view value_after(std::string_view text, std::string_view start, char end, std::string_view absent = "") {
    const std::size_t at = text.find(start);
    if (at == std::string_view::npos) return absent;
    text.remove_prefix(at + start.size());
    return text.substr(0, text.find(end));
}

double imagej_size(std::string_view unit, float pixels_per_unit) {
    const double size = pixels_per_unit > 0 ? millimetres_in(unit) / pixels_per_unit : 0;
    const auto is_of_a_screen = [&](double dots_per_inch) { return std::abs(size * dots_per_inch / 25.4 - 1) < 1e-3; };
    return is_of_a_screen(72) || is_of_a_screen(96) ? 0 : size;
}

double ome_size(std::string_view pixels, const std::string& attribute) {
    const std::string_view digits = value_after(pixels, attribute + "=\"", '"');
    double size = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), size);
    return size * millimetres_in(value_after(pixels, attribute + "Unit=\"", '"', "um"));
}

/// A file may hold several images. They must agree.
cv::Size2d ome_size(std::string_view xml) {
    constexpr std::string_view element = "Pixels ";
    cv::Size2d agreed;
    bool is_first = true;
    for (std::size_t at = 1; (at = xml.find(element, at)) != std::string_view::npos; at += element.size()) {
        if (xml[at - 1] != '<' && xml[at - 1] != ':') continue;
        const std::string_view pixels = xml.substr(at, xml.find('>', at) - at);
        const cv::Size2d size(ome_size(pixels, "PhysicalSizeX"), ome_size(pixels, "PhysicalSizeY"));
        if (!is_first && size != agreed) return {};
        agreed = size;
        is_first = false;
        at += pixels.size() - element.size();
    }
    return agreed;
}

}  // namespace

cv::Size2d physical_pixel_size(const TiffFile& file) {
    const std::string_view description = file.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    if (description.find("openmicroscopy.org/Schemas/OME") != std::string_view::npos) return ome_size(description);
    if (!description.starts_with("ImageJ=")) return {};
    const std::string_view unit = value_after(description, "\nunit=", '\n');
    return {imagej_size(unit, file.tag(TIFFTAG_XRESOLUTION, 0.0F)),
            imagej_size(value_after(description, "\nyunit=", '\n', unit), file.tag(TIFFTAG_YRESOLUTION, 0.0F))};
}

}  // namespace sconce
