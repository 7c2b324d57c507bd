#include "console.hpp"

#include <sconce/sconce.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>

#include "batch/letters.hpp"

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace sconce::cli {
namespace {

std::mutex screen;
std::string bar;

void replace_bar(const std::string& line, const std::string& next) {
    if (!bar.empty()) std::cerr << '\r' + std::string(bar.size(), ' ') + '\r';
    std::cerr << line + next << std::flush;
    bar = next;
}

void SCONCE_CALL show_log_line(void* /*user*/, std::int32_t level, const char* message) {
    // Each error also comes back from a call, and is reported there with the file's name.
    if (level != SCONCE_LOG_ERROR) tell((level == SCONCE_LOG_WARNING ? "warning: " : "") + std::string(message));
}

/// For valid UTF-8. Besides the control characters, it escapes those that break a line or turn text around.
std::string with_controls_escaped(std::string_view text, bool keeps_lines) {
    std::string escaped;
    escaped.reserve(text.size());
    for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
        const auto byte = [&](std::size_t i) -> std::uint32_t { return static_cast<unsigned char>(text[at + i]); };
        std::uint32_t code = byte(0) < 0x80 ? byte(0) : ' ';
        length = byte(0) == 0xC2 ? 2 : (byte(0) == 0xE2 ? 3 : 1);
        if (length == 2) code = byte(1);
        if (length == 3) code = 0x2000 | (byte(1) & 63) << 6 | (byte(2) & 63);
        const bool is_control = code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
                                (code >= 0x2066 && code <= 0x2069);
        if (!is_control || (keeps_lines && code == '\n')) {
            length == 1 ? escaped += text[at] : escaped += text.substr(at, length);
        } else {
            escaped += code == '\n' ? "\\n" : "\\u" + hexadecimal(code, 4);
        }
    }
    return escaped;
}

}  // namespace

std::filesystem::path to_path(const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); }

std::string to_utf8(const std::filesystem::path& path) {
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

std::string to_text(const Json& json, int indent) {
    return with_controls_escaped(json.dump(indent, ' ', false, Json::error_handler_t::replace), true);
}

std::string printable(const std::string& text) {
    return with_controls_escaped(Json::parse(to_text(text)).get<std::string>(), false);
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

void prepare_console() {
#ifdef _WIN32
    SetConsoleOutputCP(CP_UTF8);
#endif
}

void tell(const std::string& line) {
    const std::lock_guard lock(screen);
    replace_bar("sconce: " + printable(line) + '\n', std::string(bar));
}

LogToConsole::LogToConsole(std::int32_t level) { sconce_log_to_callback(show_log_line, nullptr, level); }

LogToConsole::~LogToConsole() { sconce_log_to_callback(nullptr, nullptr, 0); }

Progress::~Progress() { hide(); }

void Progress::hide() {
    const std::lock_guard lock(screen);
    replace_bar("", "");
}

std::string Progress::figures(std::size_t done) const {
    std::string text = std::to_string(done) + (total_ == 0 ? " so far" : '/' + std::to_string(total_));
    if (done == 0) return text;
    const double rate = static_cast<double>(done) / seconds();
    text += "  " + fixed(rate, 1) + "/s";
    return done >= total_ ? text : text + "  " + duration_text(static_cast<double>(total_ - done) / rate) + " left";
}

void Progress::show(std::size_t done) {
    static const bool is_terminal = isatty(2) != 0;
    const double since = seconds() - shown_at_;
    if (!is_terminal) {
        if (!logged_ || since < 30) return;
        shown_at_ += since;
        return tell(figures(done));
    }
    const std::lock_guard lock(screen);
    if (!bar.empty() && since < 0.1) return;
    shown_at_ += since;
    constexpr std::size_t width = 28;
    if (total_ == 0) return replace_bar("", figures(done));
    const std::size_t filled = width * std::min(done, total_) / total_;
    replace_bar("", '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] " + figures(done));
}

}  // namespace sconce::cli
