#pragma once

#include <chrono>
#include <string>

namespace sconce::cli {

/// A bar on stderr, if that is a terminal.
class ProgressBar {
public:
    /// A total of zero is unknown. With `logged`, a stderr that is no terminal gets a line twice a minute.
    explicit ProgressBar(std::size_t total, bool logged = false) : total_(total), logged_(logged) {}
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void add_to_total(std::size_t more) { total_ += total_ > 0 ? more : 0; }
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
