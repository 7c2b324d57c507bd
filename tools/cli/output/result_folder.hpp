// A folder of results while it is written. A row goes in only when its files are on the disk, so a row that is there
// is complete. Rows go in groups, which share the wait for the disk.
#pragma once

#include <chrono>
#include <functional>
#include <set>

#include "console/json.hpp"
#include "files/folder_lock.hpp"
#include "files/writing.hpp"
#include "output/run_record.hpp"

namespace sconce::cli {

/// The paths in a row, less any that Sconce would not have written: a row that was edited must not lead elsewhere.
std::vector<std::filesystem::path> outputs_of(const Json& row);

/// Calls `take` with each whole line of a folder's results.jsonl, without its newline.
void read_lines(const std::filesystem::path& folder, const std::function<void(const std::string&)>& take);

/// The line's row, unless it is damaged, or a file that it points to is missing or empty.
std::optional<Json> complete_row(const std::string& line, const std::filesystem::path& folder);

class ResultFolder {
public:
    enum class ExistingResults { refuse, overwrite, resume };

    /// Changes no result until begin(), so that a run that cannot start costs nothing. `ways_out` ends the refusal.
    ResultFolder(const std::string& path, ExistingResults earlier, std::string ways_out);

    /// That of the run which is resumed, if there is one.
    const std::optional<RunRecord>& resumed() const { return resumed_; }

    /// Offers each complete row of that run to `keep`. All other lines are dropped at begin(), with their
    /// files. A second call starts afresh.
    void recover(const std::function<bool(const Json&)>& keep);

    /// When that run wrote its last row.
    std::filesystem::file_time_type last_written() const;

    void begin(const RunRecord& record);

    /// The row waits for its group's commit.
    void append(const Json& row);
    void commit_if_due();
    void commit();

    /// Commits, and then writes the record, which may say that all rows are there.
    void end(const RunRecord& record);

    std::size_t committed_rows() const { return committed_rows_; }
    std::string rows_file() const;

private:
    void refuse_results() const;
    void remove_results() const;
    void remove_dropped_lines();
    void remove_output(std::filesystem::path relative) const;

    std::filesystem::path folder_;
    ExistingResults earlier_;
    std::string ways_out_;
    std::optional<FolderLock> lock_;
    std::optional<RunRecord> resumed_;

    std::vector<bool> kept_;  ///< For each earlier line.
    std::uint64_t kept_bytes_ = 0;
    std::vector<std::filesystem::path> dropped_outputs_;
    std::optional<os::AtomicFile> new_table_;

    std::optional<LineFile> rows_, table_;
    std::vector<std::pair<std::string, std::string>> waiting_;  ///< A line for each of those two.
    std::set<std::filesystem::path> unflushed_;                 ///< The folders that lead to those rows' files.
    std::chrono::steady_clock::time_point commit_at_;
    std::size_t committed_rows_ = 0;
};

}  // namespace sconce::cli
