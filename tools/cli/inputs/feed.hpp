#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sconce::cli {

struct InputFlags {
    std::vector<std::string> inputs;
    std::string list;
    std::string out;  ///< The folder of results, which is not searched.
    double settle_seconds = 1, patience_seconds = 10;

    /// Where it is set, it tells the files that are no inputs, such as masks.
    std::function<bool(const std::string& path)> excludes;
};

struct InputFile {
    std::string path;
    std::string name;     ///< What its outputs are called: a relative path that no other input has.
    std::string problem;  ///< Set for a folder that cannot be listed.

    // For a watched folder.
    std::uint64_t version = 0;  ///< Changes with the file's size or time.
    bool may_grow = false;      ///< If it does not decode, it is handed back and gets no row yet.
};

/// Where a run's inputs come from.
class Feed {
public:
    Feed() = default;
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    virtual ~Feed() = default;

    /// One call at a time. Empty at the end, or for now if there is no end.
    virtual std::optional<InputFile> next() = 0;

    /// Takes back an input that may grow. Safe from any thread.
    virtual void try_later(const InputFile& /*input*/) {}

    /// How many are still to come, or nothing if there is no end.
    virtual std::optional<std::size_t> remaining() const = 0;

    /// Files that are not images.
    virtual std::size_t passed_over() const = 0;
};

}  // namespace sconce::cli
