// Which form of each operator is the fastest on this device, as timed at open and kept on disk.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "backend/network.hpp"

namespace sconce {

/// What one form did beside the plain one.
struct FormTrial {
    std::string form;
    double ms = 0;
    std::string problem;  ///< Why it was not timed, if it was not.
};

struct FormChoice {
    std::string form;
    std::string plan;  ///< What the form's library needs to make it again without compiling. It may be empty.
    std::vector<FormTrial> trials;
};

/// A choice is filed under a place: an operator with its settings and the shapes of its inputs.
class FormChoices {
public:
    /// Starts from what `file` holds, unless it is missing or damaged. `on_trial` is called before each trial.
    FormChoices(std::filesystem::path file, std::function<void()> on_trial);

    std::optional<FormChoice> find(const std::string& place);

    /// False once it is closed. Otherwise the caller may time the forms of a place, and keep its choice.
    bool begin_trial();
    void keep(const std::string& place, FormChoice choice);

    /// Writes the file, if there are new choices. Fails if that cannot be done.
    void close();

    /// How many of the places that were asked for have each kind of form, which is the first word of its name.
    Counts counts();

private:
    std::filesystem::path file_;
    std::function<void()> on_trial_;
    std::mutex mutex_;
    std::map<std::string, FormChoice> choices_;
    std::map<std::string, std::string> in_use_;
    bool is_closed_ = false, has_news_ = false;
};

/// The milliseconds that the stream's device needs for each call, at best. The time for launching does not count.
std::vector<double> time_calls(Stream& stream, std::span<const std::function<void()>> calls, int repeats);

}  // namespace sconce
