// run.json: what made a folder's rows, so that others are added only if they would be made in the same way.
#pragma once

#include <optional>

#include "console/json.hpp"
#include "inputs/input_manifest.hpp"

namespace sconce::cli {

// NOLINTNEXTLINE(bugprone-exception-escape): a null Json allocates nothing
struct RunRecord {
    std::string working_directory;  ///< Where a relative `file` starts.
    std::string root;               ///< Where a `name` starts.
    Json model, settings;
    std::optional<Shard> shard;
    Json inputs;  ///< {count, digest} over all shards, or null for a watched folder.
    bool finished = false;
    bool watched = false;  ///< Then a file that was written again is another part, and keeps its earlier rows.

    void set_model(const Json& description);

    /// How the model and the settings differ, as in `precision is "fp16", not "fp32"`. Empty if they do not.
    std::string differences_from(const RunRecord& other) const;

    /// Empty if the folder has none.
    static std::optional<RunRecord> read(const std::filesystem::path& folder);
    Json to_json() const;
    void write(const std::filesystem::path& folder) const;
};

/// Makes a row's `file`, which starts from the first folder, good for the second.
void rebase_file(Json& row, const std::string& from, const std::string& to);

}  // namespace sconce::cli
