// Runs a model as a line does, for long, and checks that its answers stay the same and that nothing grows.
#include <atomic>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <sconce/sconce.hpp>
#include <thread>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/progress.hpp"
#include "console/wording.hpp"
#include "flags/command.hpp"
#include "flags/noise.hpp"

namespace sconce::cli {
namespace {

struct SoakFlags {
    ModelFlags model;
    std::string size = "640x480", swap_to;
    std::uint64_t frames = 0;  ///< Zero: as many as `seconds` allow.
    double seconds = 60;
    bool json = false;
};

constexpr std::uint64_t kinds = 16;
constexpr std::uint64_t most_callers = 4;
constexpr std::uint64_t frames_for_a_thread = 25;
constexpr std::uint64_t swaps_in_a_run = 100;
constexpr double warm_up_share = 0.2;
constexpr double most_memory_growth = 0.01;

class Soak {
public:
    Soak(const ModelFlags& model, const SoakFlags& flags)
        : flags_(flags),
          paths_{model.path, flags.swap_to.empty() ? model.path : flags.swap_to},
          noise_(flags.size),
          model_(model.path, model.joined()),
          lent_(model_.lend(noise_.bytes.size())) {
        std::memcpy(lent_.data(), noise_.bytes.data(), noise_.bytes.size());
        Json description = Json::parse(model_.describe());
        isolated_ = description["isolation"]["isolated"];
        keeps_state_ =
            keeps_state(description) ||
            (!flags.swap_to.empty() && keeps_state(Json::parse(sconce::inspect(flags.swap_to, model.joined()))));
        // A recipe for deep pixels may refuse bytes.
        const Json& input = description["recipe"]["input"];
        deep_ = input.contains("window") && input["window"][1] > 255;
        model_.run(frame_for(0));
    }

    Json run() {
#ifdef __GLIBC__
        // By default each thread's heap keeps a varying number of free megabytes at its end, which no trim returns.
        mallopt(M_TRIM_THRESHOLD, 128 * 1024);
#endif
        ProgressBar progress(100);
        const auto share_done = [&] {
            return flags_.frames > 0 ? static_cast<double>(sent_) / static_cast<double>(flags_.frames)
                                     : progress.seconds() / flags_.seconds;
        };
        std::optional<sconce_health> warm;
        for (std::uint64_t round = 1; share_done() < 1 || !warm; ++round) {
            // Each round has one swap, with frames flowing all through it.
            const double until = static_cast<double>(round) / swaps_in_a_run;
            std::atomic<bool> swapped = false;
            std::jthread swapper([&] {
                swap();
                swapped = true;
            });
            while (!swapped || share_done() < std::min(until, 1.0)) call_from_new_threads();
            swapper.join();
            progress.show(static_cast<std::size_t>(std::min(share_done(), 1.0) * 100));
            if (!warm && share_done() >= warm_up_share) warm = measure();
        }
        const double seconds = progress.seconds();
        return report(*warm, measure(), seconds);
    }

private:
    /// Sizes from half the largest up, grey and colour, from ordinary and lent memory.
    sconce_frame frame_for(std::uint64_t number) const {
        const auto kind = static_cast<std::uint32_t>(number % kinds);
        const std::uint32_t width =
            noise_.width - static_cast<std::uint32_t>(std::uint64_t{noise_.width} * kind / (2 * kinds));
        const std::uint32_t height =
            noise_.height - static_cast<std::uint32_t>(std::uint64_t{noise_.height} * (kind * 7 % kinds) / (2 * kinds));
        const std::uint32_t format =
            deep_ ? SCONCE_PIXEL_MONO16 : (kind % 2 == 0 ? SCONCE_PIXEL_BGR8 : SCONCE_PIXEL_MONO8);
        sconce_frame made =
            frame(number % 3 == 0 ? lent_.data() : noise_.bytes.data(), noise_.bytes.size(), width, height, format);
        made.significant_bits = deep_ ? 16 : 0;
        made.tag = number;
        return made;
    }

    void complain(const std::string& text) {
        const std::lock_guard lock(mutex_);
        if (problems_++ < 10) tell(text);
    }

    /// A frame must give what it first gave with that model. A network may refuse some sizes, but then always.
    void compare(std::uint64_t number, const std::string& model, const std::string& content) {
        const std::size_t digest = std::hash<std::string>()(content);
        std::unique_lock lock(mutex_);
        const bool same = first_answers_.try_emplace({model, number % kinds}, digest).first->second == digest;
        lock.unlock();
        if (!same) complain("frame " + std::to_string(number) + " gave another answer than the same pixels did before");
    }

    void send(std::uint64_t number) {
        sconce_frame own = frame_for(number);
        const bool spoilt = number % 97 == 1;
        const bool hurried = number % 101 == 2;
        if (spoilt) own.planes[0].size = 0;
        try {
            const Result result = hurried || number % 5 == 0
                                      ? model_.submit(own, std::chrono::microseconds(hurried ? 1 : 0)).wait()
                                      : model_.run(own);
            if (spoilt || result.info().tag != number)
                complain("frame " + std::to_string(number) + " gave a result that is not its own");
            if (!keeps_state_) compare(number, result.info().model_sha256, result.findings());
        } catch (const Exception& error) {
            const bool meant =
                spoilt ? error.status() == SCONCE_ERROR_FRAME : hurried && error.status() == SCONCE_ERROR_EXPIRED;
            ++(meant ? meant_errors_ : other_errors_);
            if (!meant && (error.status() != SCONCE_ERROR_INFERENCE || number % kinds == 0)) complain(error.what());
        }
    }

    void call_from_new_threads() {
        std::vector<std::jthread> threads(keeps_state_ ? 1 : most_callers);
        for (std::jthread& thread : threads) {
            thread = std::jthread([this, first = sent_.fetch_add(frames_for_a_thread)] {
                for (std::uint64_t number = first; number < first + frames_for_a_thread; ++number) send(number);
            });
        }
        threads_ += threads.size();
    }

    void swap() {
        try {
            model_.swap_to(paths_.at(++swaps_ % 2));
        } catch (const Exception& error) {
            complain(std::string("a swap failed: ") + error.what());
        }
    }

    /// Always in the same state: the first model newly loaded, idle memory returned, and each size run once.
    sconce_health measure() {
        do {
            swap();
        } while (swaps_ % 2 != 0);
        model_.trim();
        for (std::uint64_t number = 0; number < kinds; ++number) send(number + 3 * kinds);
        // Threads that have done their work take a moment to end.
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        return model_.health();
    }

    Json report(const sconce_health& warm, const sconce_health& last, double seconds) const {
        const auto figures = [](const sconce_health& health) {
            return Json{{"memory_bytes", health.process_bytes + health.worker_bytes},
                        {"pool_bytes", health.pool_bytes},
                        {"pinned_bytes", health.pinned_bytes},
                        {"threads", health.threads},
                        {"descriptors", health.descriptors}};
        };
        const Json before = figures(warm);
        const Json after = figures(last);
        Json grown = Json::array();
        for (const auto& [key, value] : after.items()) {
            const double room = key == "memory_bytes" ? 1 + most_memory_growth : 1;
            if (value.get<double>() > before[key].get<double>() * room) grown.push_back(key);
        }
        return {{"passed", grown.empty() && problems_ == 0 && last.restarts == 0},
                {"isolated", isolated_},
                {"answers_compared", !keeps_state_},
                {"frames", sent_.load()},
                {"seconds", seconds},
                {"calling_threads", threads_},
                {"swaps", last.swaps},
                {"errors_on_purpose", meant_errors_.load()},
                {"other_errors", other_errors_.load()},
                {"problems", problems_},
                {"restarts", last.restarts},
                {"after_warm_up", before},
                {"at_the_end", after},
                {"grown", grown}};
    }

    const SoakFlags& flags_;
    std::array<std::string, 2> paths_;
    Noise noise_;
    Model model_;
    Buffer lent_;
    bool deep_ = false, isolated_ = false;
    bool keeps_state_ = false;  ///< Its frames then go one at a time, and the same pixels may give another answer.

    std::atomic<std::uint64_t> sent_{0}, meant_errors_{0}, other_errors_{0};
    std::uint64_t threads_ = 0, swaps_ = 0;
    std::mutex mutex_;
    std::map<std::pair<std::string, std::uint64_t>, std::size_t> first_answers_;
    std::uint64_t problems_ = 0;
};

void show(const Json& report) {
    std::cout << report["frames"] << " frames in " << fixed(report["seconds"], 0) << " s, from "
              << report["calling_threads"] << " threads, with " << report["swaps"] << " swaps and "
              << report["errors_on_purpose"] << " errors on purpose\n"
              << (report["isolated"]
                      ? "The model ran in a worker. The figures are those of the worker and this process together\n"
                      : "The model ran in this process\n")
              << (report["answers_compared"] ? "" : "The network keeps state, so its answers were not compared\n")
              << "Other errors: " << report["other_errors"] << ". Problems: " << report["problems"]
              << ". Restarts: " << report["restarts"] << "\n\n"
              << std::setw(30) << "after warm-up" << std::setw(14) << "at the end" << '\n';
    for (const auto& [key, value] : report["at_the_end"].items()) {
        const bool grown = std::count(report["grown"].begin(), report["grown"].end(), key) > 0;
        std::cout << std::left << std::setw(16) << key << std::right << std::setw(14)
                  << to_text(report["after_warm_up"][key]) << std::setw(14) << to_text(value)
                  << (grown ? "  has grown\n" : "\n");
    }
    std::cout << (report["passed"] ? "\nPassed\n" : "\nFailed\n");
}

Exit soak(const SoakFlags& flags) {
    const Json report = Soak(flags.model, flags).run();
    if (flags.json) {
        std::cout << to_text(report, 2) << '\n';
    } else {
        show(report);
    }
    return report["passed"] ? all_ran : some_failed;
}

}  // namespace

Action declare_soak(CLI::App& command) {
    command.description("Run for long, with errors and swaps, and check that nothing grows");
    const auto flags = std::make_shared<SoakFlags>();
    add_model_flags(command, flags->model, SCONCE_LOG_ERROR);  // each swap would repeat the warnings
    CLI::Option* duration = command.add_option("--seconds", flags->seconds, "How long to run")
                                ->capture_default_str()
                                ->check(CLI::Range(0.01, 1e8));
    command.add_option("--frames", flags->frames, "Run this many frames instead")
        ->check(CLI::Range(1.0, 1e15))
        ->excludes(duration);
    command.add_option("--size", flags->size, "The size of the largest frame")->capture_default_str();
    command.add_option("--swap-to", flags->swap_to, "A second model to take turns with. By default the same one")
        ->type_name("FILE");
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return soak(*flags); };
}

}  // namespace sconce::cli
