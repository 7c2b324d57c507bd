// Which inputs are this run's to do, and what each is called.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "files/file_version.hpp"

namespace sconce::cli {

/// Absolute and normal, with forward slashes, and valid UTF-8: where a part is not, its bytes are written as %XX.
std::string full_path(const std::string& path);

/// The deepest folder that holds all the inputs. An input's name is its path from there.
class CommonRoot {
public:
    void add_folder(const std::string& folder);
    void add_file(const std::string& file);

    /// A full_path that ends in a slash, or empty for inputs on several drives.
    std::string text() const { return text_.value_or(""); }

private:
    void widen(const std::string& full);

    std::optional<std::string> text_;
};

/// An input's name, unless another has it already.
std::string name_under(const std::string& root, const std::string& path);

struct Shard {
    std::uint32_t index = 0, count = 1;

    /// Reads I/N.
    static Shard parse(const std::string& text);
};

class InputManifest {
public:
    /// With `keeps_history`, a file that was written again gets a further row. `last_written` is the time of the last
    /// earlier row, and stands in for the version of a row that has none.
    InputManifest(std::string root, Shard shard, bool keeps_history, std::filesystem::file_time_type last_written)
        : root_(std::move(root)), shard_(shard), keeps_history_(keeps_history), last_written_(last_written) {}

    const std::string& root() const { return root_; }

    /// Notes a row that an earlier run wrote.
    void restore(const std::string& name, const std::string& file, FileVersion version);

    /// Whether the input has a row, and was written again after its last.
    bool was_rewritten(const std::string& path) const;

    /// The input's name, which differs from all others even where case is ignored. Empty if the input belongs to
    /// another shard, or has its row.
    std::optional<std::string> admit(const std::string& path);

    /// Of the paths that admit() was given, for any shard. It is equal for equal names, in whatever order.
    std::uint64_t digest() const { return digest_; }

private:
    /// An input's earlier rows.
    struct EarlierRows {
        std::size_t rows = 0;
        FileVersion last;
    };

    bool claims_a_row(const std::string& path, const std::string& stem);

    std::string root_;
    Shard shard_;
    bool keeps_history_;
    std::filesystem::file_time_type last_written_;
    std::unordered_map<std::uint64_t, EarlierRows> done_;    ///< By the fingerprints of names, less any ~2.
    std::unordered_set<std::uint64_t> taken_;                ///< Fingerprints of names in lower case.
    std::unordered_map<std::uint64_t, std::size_t> copies_;  ///< By those: the last number that was put after a ~.
    std::uint64_t digest_ = 0;
};

}  // namespace sconce::cli
