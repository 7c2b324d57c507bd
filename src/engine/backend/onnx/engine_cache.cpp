#include "onnx/engine_cache.hpp"

#include <atomic>
#include <future>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce::onnx {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr const char* contents_name = "contents.txt";

std::set<fs::path> files_in(const fs::path& folder) {
    std::set<fs::path> names;
    os::list_folder(folder, [&](const fs::path& name) { names.insert(name); });
    names.erase(contents_name);
    return names;
}

std::int64_t seconds_since(Clock::time_point start) {
    return std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start).count();
}

}  // namespace

EngineCache::EngineCache(const fs::path& root, std::string key, Report report, std::chrono::milliseconds interval)
    : key_(std::move(key)),
      entry_(root / sha256(std::as_bytes(std::span(key_))).substr(0, 32)),
      report_(std::move(report)),
      interval_(interval) {}

std::string EngineCache::list_contents(const fs::path& folder) const {
    std::string text = key_ + '\n';
    for (const fs::path& name : files_in(folder)) {
        Sha256 hash;
        os::read_in_pieces(folder / name, [&](std::span<const std::byte> piece) { hash.add(piece); });
        text += cat(hash.digits(), "  ", os::to_utf8(name), '\n');
    }
    return text;
}

std::string EngineCache::why_unusable() const try {
    if (std::error_code ignored; !exists(entry_, ignored))
        return "there is none for this model, GPU, driver and version";
    const bool is_whole = os::read_text(entry_ / contents_name, max_recipe_bytes) == list_contents(entry_);
    return is_whole ? "" : "the cached one is damaged";
} catch (const Error& error) {
    return cat("the cached one is damaged (", error.what(), ')');
}

void EngineCache::use(const std::function<void(const fs::path&)>& open) const {
    std::string reason = why_unusable();
    try {
        if (reason.empty()) return open(entry_);
    } catch (const Error& error) {
        if (error.status() == SCONCE_ERROR_OUT_OF_MEMORY) throw;
        reason = cat("the cached one does not load (", error.what(), ')');
    }
    report_(cat("building its engine, which can take minutes, because ", reason));
    const Clock::time_point start = Clock::now();
    std::promise<void> ended;
    const std::future<void> reporter = std::async(std::launch::async, [&, end = ended.get_future()] {
        // The reports hold off the watchdog, so they must stop for a build that hangs.
        while (end.wait_for(interval_) == std::future_status::timeout && Clock::now() - start < std::chrono::hours(1))
            report_(cat("still building its engine, after ", seconds_since(start), " s"));
    });
    {
        const std::promise<void> broken_at_the_end = std::move(ended);
        build(open);
    }
    reporter.wait();
    report_(cat("built its engine in ", seconds_since(start), " s, into ", os::to_utf8(entry_)));
}

void EngineCache::build(const std::function<void(const fs::path&)>& open) const {
    static std::atomic<int> builds = 0;
    const fs::path partial = fs::path(entry_).concat(cat(".partial-", os::process_id(), '-', ++builds));
    std::error_code error;
    remove_all(partial, error);
    if (!create_directories(partial, error)) {
        fail(SCONCE_ERROR_FILE, "cannot write in the engine cache ", os::to_utf8(entry_.parent_path()), ": ",
             error.message(), ". Name another folder with the option engine_cache");
    }
    const std::shared_ptr<void> removed_at_the_end(nullptr, [&](void* /*nothing*/) { remove_all(partial, error); });
    open(partial);
    const std::string contents = list_contents(partial);
    os::write_file(partial / contents_name, std::as_bytes(std::span(contents)));
    // If another process has put its own there in between, that one serves as well.
    remove_all(entry_, error);
    rename(partial, entry_, error);
}

std::uint64_t EngineCache::bytes() const {
    std::uint64_t total = 0;
    for (const fs::path& name : files_in(entry_)) total += file_size(entry_ / name);
    return total;
}

}  // namespace sconce::onnx
