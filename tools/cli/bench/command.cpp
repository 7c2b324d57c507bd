#include <algorithm>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <sconce/sconce.hpp>

#include "console/console.hpp"
#include "console/json.hpp"
#include "console/progress.hpp"
#include "console/wording.hpp"
#include "flags/command.hpp"
#include "flags/noise.hpp"

namespace sconce::cli {
namespace {

struct BenchFlags {
    ModelFlags model;
    std::string size = "1920x1080", image;
    int frames = 0;  ///< Zero: as many as `seconds` allow.
    double seconds = 2;
    bool profile = false, json = false;
    std::optional<bool> fp16;  ///< Empty: on a GPU, unless the user has chosen the precision.
};

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::array stages{
    std::pair("queue", &sconce_result_info::queue_ms), std::pair("upload", &sconce_result_info::upload_ms),
    std::pair("preprocess", &sconce_result_info::preprocess_ms), std::pair("network", &sconce_result_info::network_ms),
    std::pair("postprocess", &sconce_result_info::postprocess_ms)};

/// By nearest rank.
double percentile(std::vector<double> values, double share) {
    std::sort(values.begin(), values.end());
    return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

/// One frame at a time, from the call to the released result.
Json measure(const Model& model, const sconce_frame& frame, const BenchFlags& flags) {
    const auto warm_until = Clock::now() + Milliseconds(300);
    for (int i = 0; i < 3 || Clock::now() < warm_until; ++i) model.run(frame);

    constexpr std::size_t steps = 100;
    ProgressBar progress(flags.frames > 0 ? static_cast<std::size_t>(flags.frames) : steps);
    std::vector<double> latencies;
    std::array<std::vector<double>, stages.size()> by_stage;
    for (double shown = 0; flags.frames > 0 ? std::ssize(latencies) < flags.frames
                                            : latencies.empty() || progress.seconds() < flags.seconds;) {
        const auto start = Clock::now();
        const sconce_result_info info = model.run(frame).info();
        latencies.push_back(Milliseconds(Clock::now() - start).count());
        for (std::size_t i = 0; i < stages.size(); ++i) by_stage[i].push_back(info.*stages[i].second);
        if (progress.seconds() < shown + 0.2) continue;
        shown = progress.seconds();
        progress.show(flags.frames > 0 ? latencies.size()
                                       : static_cast<std::size_t>(std::min(shown / flags.seconds, 1.0) * steps));
    }
    Json figures{
        {"frames", latencies.size()}, {"p50_ms", percentile(latencies, 0.5)}, {"p99_ms", percentile(latencies, 0.99)}};
    for (std::size_t i = 0; i < stages.size(); ++i)
        figures["stages_p50_ms"][stages[i].first] = percentile(by_stage[i], 0.5);
    return figures;
}

Json profile(const Model& model, const sconce_frame& frame) {
    model.submit(frame, {}, {}, SCONCE_SUBMIT_PROFILE).wait();  // a run outside the graph has its own memory to warm
    const Result result = model.submit(frame, {}, {}, SCONCE_SUBMIT_PROFILE).wait();
    Json list = Json::array();
    for (const sconce_operator_time& time : result.operators()) {
        list.push_back({{"name", time.name}, {"calls", time.calls}, {"total_ms", time.total_ms}});
    }
    return list;
}

bool compares_fp16(const BenchFlags& flags, const Json& description) {
    const bool is_chosen = !flags.model.precision.empty() || flags.model.other_options().contains("precision");
    return flags.fp16.value_or(description["device"] != "cpu" && description["engine"] == "libtorch" && !is_chosen);
}

/// What precision=fp16 would do with the ordinary frame, which now takes `ms`.
Json try_fp16(const BenchFlags& flags, const sconce_frame& frame, double ms) try {
    ModelFlags half = flags.model;
    half.precision = "fp16";
    const Model model(half.path, half.joined());
    const double half_ms = measure(model, frame, flags)["p50_ms"];
    return {{"p50_ms", half_ms},
            {"speedup", ms / half_ms},
            {"self_check", Json::parse(model.describe())["self_check"]["status"]},
            {"problem", nullptr}};
} catch (const Exception& error) {
    return {{"p50_ms", nullptr},
            {"speedup", nullptr},
            {"self_check", error.status() == SCONCE_ERROR_SELF_CHECK ? "failed" : "not run"},
            {"problem", error.what()}};
}

void show_fp16(const Json& half) {
    if (half["problem"].is_string()) {
        std::cout << "FP16 cannot be used: " << printable(half["problem"]) << '\n';
        return;
    }
    std::cout << "With --precision fp16 an ordinary frame takes " << fixed(half["p50_ms"], 3) << " ms, which is "
              << fixed(half["speedup"], 2) << " times the speed. Its self-check: " << printable(half["self_check"])
              << '\n';
}

void show(const Json& report) {
    const auto text = [&](const char* key) { return printable(report[key]); };
    const auto megabytes = [&](const char* key) { return fixed(report["memory"][key].get<double>() / 1e6, 1) + " MB"; };
    std::cout << text("model") << " on " << text("device") << " in " << text("precision") << ", " << report["width"]
              << " x " << report["height"] << " frames, " << (report["graph"] ? "as a" : "with no") << " CUDA graph, "
              << (report["isolated"] ? "through a worker\n\n" : "in this process\n\n")
              << "ms        frames      p50      p99 |";
    for (const auto& stage : stages) std::cout << std::setw(12) << stage.first;
    for (const char* kind : {"lent", "ordinary"}) {
        const Json& row = report[kind];
        std::cout << '\n'
                  << std::left << std::setw(9) << kind << std::right << std::setw(7) << row["frames"].get<int>()
                  << std::setw(9) << fixed(row["p50_ms"], 3) << std::setw(9) << fixed(row["p99_ms"], 3) << " |";
        for (const Json& time : row["stages_p50_ms"]) std::cout << std::setw(12) << fixed(time, 3);
    }
    std::cout << "\n\nMemory: pool " << megabytes("pool_bytes") << ", pinned " << megabytes("pinned_bytes") << ", GPU "
              << megabytes("card_used") << ", process " << megabytes("process_bytes")
              << (report["memory"]["worker_bytes"] == 0 ? "" : ", worker " + megabytes("worker_bytes")) << '\n';
    if (report.contains("fp16")) show_fp16(report["fp16"]);
    if (!report.contains("operators")) return;

    double total = 0;
    for (const Json& time : report["operators"]) total += time["total_ms"].get<double>();
    std::cout << "\n       ms  share  calls  operator\n";
    for (const Json& time : report["operators"]) {
        std::cout << std::setw(9) << fixed(time["total_ms"], 3) << std::setw(6)
                  << fixed(100 * time["total_ms"].get<double>() / total, 0) << '%' << std::setw(7)
                  << time["calls"].get<int>() << "  " << printable(time["name"]) << '\n';
    }
}

Exit bench(const BenchFlags& flags) {
    const Noise noise(flags.size);  // before the model, which takes longer to load
    std::optional<Model> opened(std::in_place, flags.model.path, flags.model.joined());
    const Model& model = *opened;
    const Json description = Json::parse(model.describe());
    std::optional<Picture> picture;
    const sconce_frame ordinary = flags.image.empty() ? frame(noise.bytes.data(), noise.bytes.size(), noise.width,
                                                              noise.height, SCONCE_PIXEL_BGR8)
                                                      : picture.emplace(flags.image, decode_flags(description)).frame();

    sconce_frame lent = ordinary;
    const Buffer buffer = model.lend(lent.planes[0].size);
    lent.planes[0].data = std::memcpy(buffer.data(), lent.planes[0].data, static_cast<std::size_t>(buffer.size()));

    Json report{{"model", description["name"]},
                {"device", description["device"]},
                {"precision", description["precision"]},
                {"isolated", description["isolation"]["isolated"]},
                {"graph", description["graph"]["captured"]},
                {"width", lent.width},
                {"height", lent.height}};
    report["lent"] = measure(model, lent, flags);
    report["ordinary"] = measure(model, ordinary, flags);
    const sconce_statistics memory = model.statistics();
    report["memory"] = {{"pool_bytes", memory.pool_bytes},
                        {"pinned_bytes", memory.pinned_bytes},
                        {"card_used", memory.card_used},
                        {"process_bytes", memory.process_bytes},
                        {"worker_bytes", memory.worker_bytes}};
    if (flags.profile) report["operators"] = profile(model, lent);
    opened.reset();  // the two may not fit in one memory_limit
    if (compares_fp16(flags, description)) report["fp16"] = try_fp16(flags, ordinary, report["ordinary"]["p50_ms"]);
    if (flags.json) {
        std::cout << to_text(report, 2) << '\n';
    } else {
        show(report);
    }
    return all_ran;
}

}  // namespace

Action declare_bench(CLI::App& command) {
    command.description("Time frames from the call to the result");
    const auto flags = std::make_shared<BenchFlags>();
    add_model_flags(command, flags->model);
    CLI::Option* size = command.add_option("--size", flags->size, "The size of the BGR8 frame")->capture_default_str();
    command.add_option("--image", flags->image, "Time this image's pixels instead")->type_name("FILE")->excludes(size);
    CLI::Option* seconds = command.add_option("--seconds", flags->seconds, "How long to time each kind of buffer")
                               ->capture_default_str()
                               ->check(CLI::Range(0.01, 86400.0));
    command.add_option("--frames", flags->frames, "Time this many frames instead")
        ->check(CLI::Range(1, 100000000))
        ->excludes(seconds);
    command.add_flag("--profile", flags->profile, "Also list the time by operator");
    command.add_flag("--fp16,!--no-fp16", flags->fp16, "Also say what FP16 would gain. On a GPU that is the default");
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return bench(*flags); };
}

}  // namespace sconce::cli
