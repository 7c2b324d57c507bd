// A folder of results while it is written. A row goes in only after its files, so a row that is there is complete.
#pragma once

#include <functional>

#include "files.hpp"
#include "folder_lock.hpp"
#include "record.hpp"

namespace sconce::cli {

/// Calls `take` with each whole line of a folder's results.jsonl, without its newline.
void read_lines(const std::filesystem::path& folder, const std::function<void(const std::string&)>& take);

/// The line's row, unless it is damaged, or a file that it points to is missing or empty.
std::optional<Json> complete_row(const std::string& line, const std::filesystem::path& folder);

class ResultFolder {
public:
    enum class Earlier { refuse, overwrite, resume };

    /// Changes no result until begin(), so that a run that cannot start costs nothing. `ways_out` ends the refusal.
    ResultFolder(const std::string& path, Earlier earlier, std::string ways_out);

    /// That of the run which is resumed, if there is one.
    const std::optional<Record>& resumed() const { return resumed_; }

    /// Offers each complete row of that run to `keep`. All other lines are dropped at begin().
    void recover(const std::function<bool(const Json&)>& keep);

    void begin(const Record& record);
    void append(const Json& row);

    std::string rows_file() const;

private:
    void refuse_results() const;
    void remove_results() const;
    void remove_dropped_lines();

    std::filesystem::path folder_;
    Earlier earlier_;
    std::string ways_out_;
    std::optional<FolderLock> lock_;
    std::optional<Record> resumed_;

    std::vector<bool> kept_;  ///< For each earlier line.
    std::uint64_t kept_bytes_ = 0;
    std::optional<WholeFile> new_table_;

    std::optional<LineFile> rows_, table_;
};

}  // namespace sconce::cli
