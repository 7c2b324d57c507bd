#include "console.hpp"

#include <sconce/sconce.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <sstream>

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

}  // namespace

std::filesystem::path to_path(const std::string& utf8) { return std::u8string(utf8.begin(), utf8.end()); }

std::string to_utf8(const std::filesystem::path& path) {
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

std::string to_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string fixed(double value, int decimals) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(decimals) << value;
    return text.str();
}

void prepare_console() {
#ifdef _WIN32
    SetConsoleOutputCP(CP_UTF8);
#endif
}

void tell(const std::string& line) {
    const std::lock_guard lock(screen);
    replace_bar("sconce: " + line + '\n', std::string(bar));
}

LogToConsole::LogToConsole(std::int32_t level) { sconce_log_to_callback(show_log_line, nullptr, level); }

LogToConsole::~LogToConsole() { sconce_log_to_callback(nullptr, nullptr, 0); }

Progress::~Progress() { hide(); }

void Progress::hide() {
    const std::lock_guard lock(screen);
    replace_bar("", "");
}

void Progress::show(std::size_t done) {
    static const bool is_terminal = isatty(2) != 0;
    if (!is_terminal) return;
    constexpr std::size_t width = 28;
    const std::size_t filled = width * done / total_;
    std::string next = '[' + std::string(filled, '#') + std::string(width - filled, '.') + "] " + std::to_string(done) +
                       '/' + std::to_string(total_);
    if (done > 0) {
        const double rate = static_cast<double>(done) / seconds();
        next += "  " + fixed(rate, 1) + "/s  " + fixed(static_cast<double>(total_ - done) / rate, 0) + " s left";
    }
    const std::lock_guard lock(screen);
    replace_bar("", next);
}

}  // namespace sconce::cli
