#include "backend/form_choices.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "os/file.hpp"

namespace sconce {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FormTrial, form, ms, problem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FormChoice, form, plan, trials)

namespace {

std::string hash_line(std::string_view text) { return sha256(std::as_bytes(std::span(text))) + '\n'; }

}  // namespace

// The file is a line with the SHA-256 of the rest, and then the choices as JSON.
FormChoices::FormChoices(std::filesystem::path file, std::function<void()> on_trial)
    : file_(std::move(file)), on_trial_(std::move(on_trial)) {
    try {
        const std::string text = os::read_text(file_, max_model_bytes);
        const std::string_view json = std::string_view(text).substr(text.find('\n') + 1);
        if (text.starts_with(hash_line(json))) nlohmann::json::parse(json).get_to(choices_);
    } catch (const std::exception&) {
        choices_.clear();  // all are timed again
    }
}

std::optional<FormChoice> FormChoices::find(const std::string& place) {
    const std::lock_guard lock(mutex_);
    const auto found = choices_.find(place);
    if (found == choices_.end()) return std::nullopt;
    in_use_[place] = found->second.form;
    return found->second;
}

bool FormChoices::begin_trial() {
    const std::lock_guard lock(mutex_);
    if (!is_closed_) on_trial_();
    return !is_closed_;
}

void FormChoices::keep(const std::string& place, FormChoice choice) {
    const std::lock_guard lock(mutex_);
    in_use_[place] = choice.form;
    choices_[place] = std::move(choice);
    has_news_ = true;
}

void FormChoices::close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    if (!has_news_) return;
    if (file_.empty()) fail(SCONCE_ERROR_FILE, "this user has no folder for caches");
    std::error_code shown_by_the_write;
    create_directories(file_.parent_path(), shown_by_the_write);
    const std::string json = nlohmann::json(choices_).dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
    os::AtomicFile file(file_);
    file.write(hash_line(json));
    file.write(json);
    file.commit();
}

Counts FormChoices::counts() {
    const std::lock_guard lock(mutex_);
    std::map<std::string, int> places;
    for (const auto& [place, form] : in_use_) ++places[form.substr(0, form.find(' '))];
    return {places.begin(), places.end()};
}

std::vector<double> time_calls(Stream& stream, std::span<const std::function<void()>> calls, int repeats) {
    // The calls take turns, so that other work on the device slows them alike. The first round also wakes it.
    constexpr std::size_t rounds = 4;
    const std::size_t turns = rounds * calls.size();
    stream.stall();
    stream.mark(Stream::stage_slots);
    for (std::size_t turn = 0; turn < turns; ++turn) {
        for (int i = 0; i < repeats; ++i) calls[turn % calls.size()]();
        stream.mark(Stream::stage_slots + turn + 1);
    }
    stream.wait();
    std::vector<double> best(calls.size(), INFINITY);
    for (std::size_t turn = 0; turn < turns; ++turn) {
        const double ms = stream.milliseconds(Stream::stage_slots + turn, Stream::stage_slots + turn + 1) / repeats;
        best[turn % calls.size()] = std::min(best[turn % calls.size()], ms);
    }
    return best;
}

}  // namespace sconce
