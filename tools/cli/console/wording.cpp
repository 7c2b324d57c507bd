#include "console/wording.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "console/console.hpp"

namespace sconce::cli {
namespace {

/// The scripts that take three bytes a letter are mostly East Asian, and two columns wide.
std::size_t columns_of(const std::string& text) {
    std::size_t columns = 0;
    for (const unsigned char byte : text) columns += byte >= 0xE3 ? 2 : ((byte & 0xC0) == 0x80 ? 0 : 1);
    return columns;
}

}  // namespace

std::string counted(std::size_t count, const std::string& noun) {
    return std::to_string(count) + ' ' + noun + (count == 1 ? "" : (noun.ends_with('x') ? "es" : "s"));
}

std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most = 5;
    std::string text;
    for (std::size_t i = 0; i < std::min(names.size(), most); ++i) text += (i == 0 ? "" : ", ") + names[i];
    return names.size() > most ? text + " and " + std::to_string(names.size() - most) + " more" : text;
}

std::string shortest(double value) {
    std::array<char, 64> digits{};
    const bool plain = std::abs(value) >= 1 && std::abs(value) < 1e15;
    const auto format = plain ? std::chars_format::fixed : std::chars_format::general;
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, format).ptr};
}

std::string figure(double value) { return std::isnan(value) ? "-" : fixed(value, 3); }

std::string percent(double part, double whole) {
    if (whole == 0) return "-";
    // One escape in many must not read as none.
    const double share = 100 * part / whole;
    return fixed(share, share > 0 && share < 1 ? 1 - static_cast<int>(std::floor(std::log10(share))) : 1) + '%';
}

std::string table(const std::vector<std::vector<std::string>>& lines) {
    std::vector<std::size_t> widths;
    for (const auto& cells : lines) {
        widths.resize(std::max(widths.size(), cells.size()));
        for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], columns_of(printable(cells[i])));
    }
    std::string text;
    for (const auto& cells : lines) {
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const std::string cell = printable(cells[i]);
            const std::string gap(widths[i] - columns_of(cell), ' ');
            text += "  " + (i == 0 ? cell + gap : gap + cell);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string fixed(double value, int decimals) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(decimals) << value;
    return text.str();
}

std::string duration_text(double seconds) {
    if (seconds < 60) return fixed(seconds, 1) + " s";
    const auto whole = static_cast<std::uint64_t>(seconds);
    if (whole < 3600) return std::to_string(whole / 60) + " min " + std::to_string(whole % 60) + " s";
    return std::to_string(whole / 3600) + " h " + std::to_string(whole / 60 % 60) + " min";
}

}  // namespace sconce::cli
