// Following folders that a camera writes to. It lists them again and again, because a network share sends no events.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>

#include "inputs/feed.hpp"
#include "inputs/input_manifest.hpp"
#include "inputs/search.hpp"

namespace sconce::cli {

/// Throws for an input that is neither a folder nor a wildcard.
std::vector<FileSearch> searches_to_watch(const InputFlags& flags);

class WatchedFeed final : public Feed {
public:
    WatchedFeed(const InputFlags& flags, std::vector<FileSearch> searches, InputManifest manifest)
        : flags_(flags), searches_(std::move(searches)), manifest_(std::move(manifest)) {}

    std::optional<InputFile> next() override;
    void try_later(const InputFile& input) override;
    std::optional<std::size_t> remaining() const override { return std::nullopt; }
    std::size_t passed_over() const override { return passed_over_; }

private:
    using Clock = std::chrono::steady_clock;

    /// A file that may not be complete yet.
    struct PendingFile {
        std::uint64_t version = 0;
        Clock::time_point since;  ///< When this version was first seen. The writer's clock may be wrong, so it is ours.
        std::string name;         ///< Set once it has been tried.
        bool was_tried = false;   ///< In this version.
        bool is_there = true;
    };

    void scan();
    void look_at(const std::string& path);

    const InputFlags& flags_;
    std::vector<FileSearch> searches_;
    InputManifest manifest_;
    std::unordered_set<std::uint64_t> dealt_with_;  ///< Versions.
    std::map<std::string, PendingFile> waiting_;
    std::deque<InputFile> ready_;
    std::set<std::string> problems_told_;
    std::size_t passed_over_ = 0;
    Clock::time_point next_scan_;

    std::mutex returning_;
    std::vector<InputFile> returned_;
};

}  // namespace sconce::cli
