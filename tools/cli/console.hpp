// Text in and out of the program: UTF-8 paths, JSON on stdout, and messages and progress on stderr.
#pragma once

#include <chrono>
#include <nlohmann/json.hpp>
#include <string>

#include "console_text.hpp"

namespace sconce::cli {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as a file's name may hold, become U+FFFD. All control characters are escaped.
std::string to_text(const Json& json, int indent = -1);

/// "4.2 s", "3 min 20 s" or "2 h 5 min".
std::string duration_text(double seconds);

/// Readies the console for UTF-8.
void prepare_console();

/// Shows the library's log on stderr while it lives.
class LogToConsole {
public:
    explicit LogToConsole(std::int32_t level);
    ~LogToConsole();
    LogToConsole(const LogToConsole&) = delete;
    LogToConsole& operator=(const LogToConsole&) = delete;
};

/// A bar on stderr, if that is a terminal.
class Progress {
public:
    /// A total of zero is unknown. With `logged`, a stderr that is no terminal gets a line twice a minute.
    explicit Progress(std::size_t total, bool logged = false) : total_(total), logged_(logged) {}
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void show(std::size_t done);

    /// Until the next show(), so that a line on stdout does not land in it.
    static void hide();

    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

private:
    std::string figures(std::size_t done) const;

    std::size_t total_;
    bool logged_;
    double shown_at_ = 0;  ///< In seconds().
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace sconce::cli
