#include "console/console.hpp"

#include <sconce/sconce.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <mutex>

#include "console/progress.hpp"
#include "console/wording.hpp"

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

void prepare_console() {
#ifdef _WIN32
    SetConsoleOutputCP(CP_UTF8);
#endif
}

void tell(const std::string& line) {
    const std::lock_guard lock(screen);
    replace_bar("sconce: " + printable(line) + '\n', std::string(bar));
}

void print(const std::string& text) {
    if (!(std::cout << text << std::flush))
        throw std::runtime_error(std::string("cannot write to stdout: ") + std::strerror(errno));
}

void show_log(std::int32_t level) { sconce_log_to_callback(show_log_line, nullptr, level); }

void hide_log() { sconce_log_to_callback(nullptr, nullptr, 0); }

ProgressBar::~ProgressBar() { hide(); }

void ProgressBar::hide() {
    const std::lock_guard lock(screen);
    replace_bar("", "");
}

std::string ProgressBar::figures(std::size_t done) const {
    std::string text = std::to_string(done) + (total_ == 0 ? " so far" : '/' + std::to_string(total_));
    if (done == 0) return text;
    const double rate = static_cast<double>(done) / seconds();
    text += "  " + fixed(rate, 1) + "/s";
    return done >= total_ ? text : text + "  " + duration_text(static_cast<double>(total_ - done) / rate) + " left";
}

void ProgressBar::show(std::size_t done) {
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
