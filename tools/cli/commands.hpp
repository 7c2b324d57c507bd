// The commands. Each returns the exit code, and throws if nothing could run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sconce::cli {

enum Exit { all_ran = 0, some_failed = 1, nothing_ran = 2 };

struct ModelFlags {
    std::string path, recipe, device, precision, options;
    bool isolate = false, no_isolate = false;

    /// The options string for sconce_open.
    std::string joined() const;
};

struct RunFlags {
    std::vector<std::string> inputs;
    std::string out;
    bool overlays = false, overwrite = false, ignore_orientation = false, dump_input = false;
    std::string list, shard;
    bool resume = false, retry = false, watch = false;
    std::size_t jobs = 0;  ///< Zero: enough for the cores, the lanes and the batches.
    double settle_seconds = 1, patience_seconds = 10;

    static constexpr std::size_t most_jobs = 1024;
};

struct MergeFlags {
    std::vector<std::string> shards;
    std::string out;
    bool overwrite = false, partial = false;
};

struct WebFlags {
    std::vector<std::string> strips;
    std::uint64_t first_row = 0;
};

struct BenchFlags {
    std::string size = "1920x1080", image;
    int frames = 0;  ///< Zero: as many as `seconds` allow.
    double seconds = 2;
    bool profile = false, json = false;
};

struct SoakFlags {
    std::string size = "640x480", swap_to;
    std::uint64_t frames = 0;  ///< Zero: as many as `seconds` allow.
    double seconds = 60;
    bool json = false;
};

struct DoctorFlags {
    std::string logs, bundle;
    bool json = false;
};

/// Ctrl-C ends the process from inside, once the results are in order.
Exit run(const ModelFlags& model, const RunFlags& flags);
Exit merge(const MergeFlags& flags);
Exit web(const ModelFlags& model, const WebFlags& flags);
Exit inspect(const ModelFlags& model, bool json);
Exit bench(const ModelFlags& model, const BenchFlags& flags);
Exit soak(const ModelFlags& model, const SoakFlags& flags);
Exit doctor(const ModelFlags& model, const DoctorFlags& flags);

/// Whether the environment keeps the engine in this process, where no option says otherwise.
bool is_isolation_off();

/// Decoding a file takes no options, so only the environment can keep it from starting a worker.
void turn_isolation_off();

/// The width and height in a value of --size.
std::pair<std::uint32_t, std::uint32_t> parse_size(const std::string& text);

}  // namespace sconce::cli
