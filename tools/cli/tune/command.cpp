#include <algorithm>
#include <chrono>
#include <deque>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/progress.hpp"
#include "console/wording.hpp"
#include "files/paths.hpp"
#include "flags/command.hpp"
#include "inputs/listed_feed.hpp"
#include "tune/answer.hpp"
#include "tune/candidates.hpp"

namespace sconce::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct TuneFlags {
    ModelFlags model;
    InputFlags inputs;
    double seconds = 2, tolerance = 0.01;
    bool json = false;
};

class Tuning {
public:
    explicit Tuning(const TuneFlags& flags) : flags_(flags) {
        ModelFlags all;
        all.options = flags.model.joined();
        const auto given = all.other_options();
        if (given.contains("engine") || given.contains("precision"))
            throw std::runtime_error("tune tries each engine and precision itself. Leave those options out");
        may_rewrite_ = !given.contains("rewrites");
        for (InputList found = find_inputs(flags.inputs); !found.paths.empty();)
            images_.push_back({found.paths.pop(), {}});
    }

    Json run() {
        // The first file in FP32 gives the answers that all others are held against, so those before it wait.
        std::deque<Candidate> waiting;
        for (const std::string& file : model_and_twins(flags_.model.path)) waiting.push_back({file, ""});
        for (std::size_t passed_over = 0; !waiting.empty(); waiting.pop_front()) {
            if (try_file(waiting.front(), true)) continue;
            if (++passed_over > waiting.size())
                throw std::runtime_error("neither " + flags_.model.path +
                                         " nor a twin beside it runs in FP32, so there is nothing to compare with");
            waiting.push_back(waiting.front());
        }
        const auto time = [](const Json& row) { return row["same"] == true ? row["ms"].get<double>() : HUGE_VAL; };
        const Json& best = *std::ranges::min_element(rows_, {}, time);
        return {{"device", device_},
                {"images", images_.size()},
                {"skipped", skipped_},
                {"tolerance", flags_.tolerance},
                {"candidates", rows_},
                {"best", {{"model", best["model"]}, {"options", best["options"]}, {"speedup", best["speedup"]}}}};
    }

private:
    struct Image {
        std::string path;
        std::optional<Answer> expected;
    };

    Model open(const Candidate& candidate) const {
        return Model(candidate.model, flags_.model.joined() + ';' + candidate.options);
    }

    /// Returns false if it must wait for the answers in FP32.
    bool try_file(const Candidate& file, bool with_variants) {
        std::vector<Candidate> candidates{file};
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            const Candidate candidate = candidates[i];
            Json row{{"model", candidate.model},
                     {"options", candidate.options},
                     {"engine", nullptr},
                     {"precision", nullptr},
                     {"same", false},
                     {"problem", nullptr}};
            try {
                const Model model = open(candidate);
                const Json description = Json::parse(model.describe());
                if (!reference_ms_ && description["precision"] == "tf32") {
                    try_file({file.model, "precision=fp32"}, false);
                } else if (!reference_ms_ && description["precision"] != "fp32") {
                    return false;
                }
                row.update({{"engine", description["engine"]}, {"precision", description["precision"]}});
                measure(model, description, row);
                if (i == 0 && with_variants)
                    std::ranges::copy(variants_of(file, description, may_rewrite_), std::back_inserter(candidates));
            } catch (const Exception& error) {
                if (i == 0 && file.model == flags_.model.path) throw;
                row["problem"] = error.what();
            }
            rows_.push_back(row);
        }
        return true;
    }

    void measure(const Model& model, const Json& description, Json& row) {
        const std::uint32_t decoding = decode_flags(description);
        if (!reference_ms_) find_expected(model, decoding);
        Deviation worst;
        std::vector<std::string> changed;
        std::size_t verdicts = 0;
        ProgressBar progress(images_.size());
        for (const Image& image : images_) {
            if (!reference_ms_) break;
            const Deviation deviation = compare(
                image.expected.value(), Answer(model.run(Picture(image.path, decoding).frame())), flags_.tolerance);
            if (deviation.exceeds(flags_.tolerance)) changed.push_back(image.path);
            verdicts += deviation.verdict ? 1 : 0;
            worst.score = std::max(worst.score, deviation.score);
            worst.mask = std::max(worst.mask, deviation.mask);
            progress.show(static_cast<std::size_t>(&image - images_.data()) + 1);
        }
        const double ms = median_ms(model, decoding);
        if (!reference_ms_) device_ = description["device"];
        reference_ms_ = reference_ms_.value_or(ms);
        const bool judges = images_[0].expected.value().passed.has_value();
        row.update({{"ms", ms},
                    {"speedup", *reference_ms_ / ms},
                    {"same", changed.empty()},
                    {"answers_changed", changed.size()},
                    {"verdicts_changed", judges ? Json(verdicts) : Json()},
                    {"score_change", worst.score},
                    {"mask_change", worst.mask},
                    {"changed", changed}});
    }

    /// An image that FP32 cannot run is left out for all.
    void find_expected(const Model& model, std::uint32_t decoding) {
        ProgressBar progress(images_.size());
        for (Image& image : images_) {
            try {
                image.expected.emplace(model.run(Picture(image.path, decoding).frame()));
            } catch (const Exception& error) {
                if (error.status() == SCONCE_ERROR_RECIPE) throw;
                tell(image.path + " is left out: " + error.what());
                skipped_.push_back(image.path);
            }
            progress.show(static_cast<std::size_t>(&image - images_.data()) + 1);
        }
        std::erase_if(images_, [](const Image& image) { return !image.expected; });
        if (images_.empty()) throw std::runtime_error("none of the images could be run");
    }

    /// From the call to the result, for decoded pixels, over the first few images in turn.
    double median_ms(const Model& model, std::uint32_t decoding) const {
        constexpr std::size_t most_pictures = 8, fewest_frames = 5;
        std::vector<Picture> pictures;
        for (std::size_t i = 0; i < std::min(images_.size(), most_pictures); ++i)
            pictures.emplace_back(images_[i].path, decoding);
        std::vector<double> times;
        const auto end = Clock::now() + std::chrono::duration<double>(flags_.seconds);
        while (times.size() < fewest_frames || Clock::now() < end) {
            const auto start = Clock::now();
            model.run(pictures[times.size() % pictures.size()].frame());
            times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
        }
        std::ranges::sort(times);
        return times[times.size() / 2];
    }

    const TuneFlags& flags_;
    bool may_rewrite_ = true;
    std::vector<Image> images_;
    std::vector<std::string> skipped_;
    std::optional<double> reference_ms_;
    std::string device_;
    std::vector<Json> rows_;
};

std::string text_of(const Json& report) {
    const auto file = [](const Json& row) {
        return printable(path_text(to_path(row["model"].get<std::string>()).filename()));
    };
    const auto title = [&](const Json& row) {
        return file(row) + (row["options"].get<std::string>().empty() ? "" : ' ' + printable(row["options"]));
    };
    std::vector<std::vector<std::string>> lines{{"Model and options", "Engine", "Precision", "ms", "Speed",
                                                 "Answers changed", "Verdicts changed", "Score change"}};
    std::string notes;
    for (const Json& row : report["candidates"]) {
        if (!row["problem"].is_null()) {
            notes += title(row) + " does not run: " + printable(row["problem"]) + '\n';
            continue;
        }
        lines.push_back({title(row), row["engine"], row["precision"], fixed(row["ms"], 2),
                         fixed(row["speedup"], 2) + " x", to_text(row["answers_changed"]),
                         row["verdicts_changed"].is_null() ? "-" : to_text(row["verdicts_changed"]),
                         row["score_change"].is_number() ? fixed(row["score_change"], 4) : "-"});
        if (row["same"] == false)
            notes += title(row) + " changes the answer for " + printable(listed(row["changed"])) + '\n';
    }
    const Json& best = report["best"];
    return cat(counted(report["images"], "image"), " on ", report["device"].get<std::string>(),
               ", against the first row:\n\n", table(lines), '\n', notes, notes.empty() ? "" : "\n",
               "The fastest that changes no answer: ", printable(best["model"]),
               best["options"].get<std::string>().empty() ? ", with no more options"
                                                          : ", with the options " + printable(best["options"]),
               '\n');
}

Exit tune(const TuneFlags& flags) {
    const Json report = Tuning(flags).run();
    print(flags.json ? to_text(report, 2) + '\n' : text_of(report));
    return report["skipped"].empty() ? all_ran : some_failed;
}

}  // namespace

Action declare_tune(CLI::App& command) {
    command.description("Find the fastest engine and precision that keeps the answers on your images");
    const auto flags = std::make_shared<TuneFlags>();
    add_model_flags(command, flags->model);
    command.add_option("IMAGES", flags->inputs.inputs, "Image files, folders or wildcards")->required();
    command.add_option("--seconds", flags->seconds, "How long to time each way")
        ->capture_default_str()
        ->check(CLI::Range(0.01, 3600.0));
    command
        .add_option("--tolerance", flags->tolerance,
                    "The change of a score, or share of a mask, that counts as the same answer")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 1.0));
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return tune(*flags); };
}

}  // namespace sconce::cli
