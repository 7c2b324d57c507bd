#include "output/result_folder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "console/json.hpp"
#include "files/layout.hpp"
#include "files/paths.hpp"
#include "output/csv.hpp"

namespace sconce::cli {
namespace {

constexpr auto commit_interval = std::chrono::milliseconds(200);

bool has_content(const fs::path& file) {
    std::error_code error;
    return fs::file_size(file, error) > 0 && !error;
}

void remove_partial_files(const fs::path& folder, bool recursively) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        std::error_code ignored;
        if (is_partial(entry->path())) {
            fs::remove(entry->path(), ignored);
        } else if (recursively && !entry->is_symlink(ignored) && entry->is_directory(ignored)) {
            remove_partial_files(entry->path(), true);
        }
    }
}

}  // namespace

std::vector<fs::path> outputs_of(const Json& row) {
    std::vector<fs::path> paths;
    const auto add = [&](const Json& holder, const char* key) {
        if (!holder.contains(key) || !holder[key].is_string()) return;
        const fs::path path = to_path(holder[key].get<std::string>()).lexically_normal();
        if (path.has_parent_path() && std::ranges::count(layout::outputs, path_text(*path.begin())) > 0)
            paths.push_back(path);
    };
    for (const char* key : {"mask", "heat_map", "input", "overlay", "probabilities"}) add(row, key);
    for (const auto& [list, key] : {std::pair("boxes", "mask"), {"tensors", "file"}, {"stage_masks", "file"}}) {
        if (!row.contains(list)) continue;
        for (const Json& entry : row[list]) add(entry, key);
    }
    return paths;
}

void read_lines(const fs::path& folder, const std::function<void(const std::string&)>& take) {
    const fs::path path = folder / layout::rows;
    if (!has_content(path)) return;
    std::ifstream file(path, std::ios::binary);
    for (std::string line; std::getline(file, line) && !file.eof();) take(line);
    if (!file.eof()) throw std::runtime_error("cannot read " + path_text(path) + ": " + std::strerror(errno));
}

std::optional<Json> complete_row(const std::string& line, const fs::path& folder) {
    Json row = parse_row(line);
    for (const char* key : {"file", "name", "status"}) {
        if (!row.contains(key) || !row[key].is_string()) return std::nullopt;
    }
    for (const fs::path& output : outputs_of(row)) {
        if (!has_content(folder / output)) return std::nullopt;
    }
    return std::make_optional(std::move(row));
}

ResultFolder::ResultFolder(const std::string& path, ExistingResults earlier, std::string ways_out)
    : folder_(to_path(path)), earlier_(earlier), ways_out_(std::move(ways_out)) {
    if (std::error_code ignored; !fs::is_directory(folder_, ignored)) return;
    lock_.emplace(folder_);
    if (earlier == ExistingResults::resume) resumed_ = RunRecord::read(folder_);
    if (earlier == ExistingResults::resume && !resumed_)
        ways_out_ = "It has no run.json to say what made them, so choose another folder, or use --overwrite";
    if (earlier != ExistingResults::overwrite && !resumed_) refuse_results();
}

void ResultFolder::refuse_results() const {
    // A run makes results.jsonl first. Where that is empty nothing can be lost, and where it is absent the other two
    // are another program's.
    std::error_code ignored;
    const bool holds_results = fs::exists(folder_ / layout::rows, ignored)
                                   ? has_content(folder_ / layout::rows)
                                   : has_content(folder_ / layout::table) || has_content(folder_ / layout::record);
    if (holds_results) throw std::runtime_error(path_text(folder_) + " already holds results. " + ways_out_);
}

void ResultFolder::recover(const std::function<bool(const Json&)>& keep) {
    if (!resumed_) return;
    kept_.clear();
    dropped_outputs_.clear();
    kept_bytes_ = committed_rows_ = 0;
    new_table_.emplace(folder_ / layout::table).write(csv_header());
    read_lines(folder_, [&](const std::string& line) {
        const std::optional<Json> row = complete_row(line, folder_);
        kept_.push_back(row && keep(*row));
        if (!kept_.back()) {
            if (row) std::ranges::copy(outputs_of(*row), std::back_inserter(dropped_outputs_));
            return;
        }
        ++committed_rows_;
        kept_bytes_ += line.size() + 1;
        new_table_->write(csv_line(*row));
    });
}

fs::file_time_type ResultFolder::last_written() const {
    std::error_code ignored;
    return fs::last_write_time(folder_ / layout::rows, ignored);
}

void ResultFolder::remove_dropped_lines() {
    // Where only the end is dropped, cutting the file is enough, and needs no room on the disk.
    if (std::is_sorted(kept_.rbegin(), kept_.rend())) return;
    os::AtomicFile rows(folder_ / layout::rows);
    std::size_t index = 0;
    read_lines(folder_, [&](const std::string& line) {
        if (kept_.at(index++)) rows.write(line + '\n');
    });
    rows.commit();
}

/// Its folders go too, once they are empty.
void ResultFolder::remove_output(fs::path relative) const {
    std::error_code ignored;
    while (!relative.empty() && !fs::is_symlink(folder_ / relative, ignored) && fs::remove(folder_ / relative, ignored))
        relative = relative.parent_path();
}

/// Only what the rows name: a folder called masks may also hold the user's own.
void ResultFolder::remove_results() const {
    std::error_code ignored;
    read_lines(folder_, [&](const std::string& line) {
        for (const fs::path& path : outputs_of(parse_row(line))) remove_output(path);
    });
    if (!fs::exists(folder_ / layout::rows, ignored)) return;
    for (const std::string_view name : layout::reviews) {
        const fs::path page = (folder_ / name).replace_extension(".html");
        // A folder of that name is Sconce's only if its page lies beside it.
        if (page.filename() != name && fs::exists(page, ignored)) fs::remove_all(folder_ / name, ignored);
    }
    for (const std::string_view name : layout::reviews) {
        if (fs::is_regular_file(folder_ / name, ignored)) fs::remove(folder_ / name, ignored);
    }
}

void ResultFolder::begin(const RunRecord& record) {
    if (!lock_) {
        make_folders_durably(folder_);
        lock_.emplace(folder_);
        if (earlier_ != ExistingResults::overwrite) refuse_results();  // another run may have come between
    }
    if (new_table_) new_table_->commit();
    remove_partial_files(folder_, false);
    for (const std::string_view name : layout::outputs) remove_partial_files(folder_ / name, true);

    // In this order, so that at no moment does a record vouch for rows that it did not make, or that are gone.
    if (resumed_) {
        record.write(folder_);
        remove_dropped_lines();
        for (const fs::path& path : dropped_outputs_) remove_output(path);
    } else if (earlier_ == ExistingResults::overwrite) {
        std::error_code ignored;
        fs::remove(folder_ / layout::record, ignored);
        flush_to_disk(folder_);
        remove_results();
    }
    rows_.emplace(folder_ / layout::rows, kept_bytes_);
    table_.emplace(folder_ / layout::table, new_table_ ? fs::file_size(folder_ / layout::table) : 0);
    if (!new_table_) table_->append(csv_header());
    rows_->flush();
    flush_to_disk(folder_);
    if (!resumed_) record.write(folder_);
}

void ResultFolder::append(const Json& row) {
    waiting_.emplace_back(to_text(row) + '\n', csv_line(row));
    for (fs::path path : outputs_of(row)) {
        do {
            path = path.parent_path();
        } while (unflushed_.insert(path).second && !path.empty());
    }
    commit_if_due();
}

void ResultFolder::commit_if_due() {
    if (std::chrono::steady_clock::now() >= commit_at_) commit();
}

void ResultFolder::commit() {
    if (waiting_.empty()) return;
    const auto group = std::exchange(waiting_, {});
    // Each file's bytes were flushed before it got its name.
    for (const fs::path& relative : std::exchange(unflushed_, {})) flush_to_disk(folder_ / relative);
    for (const auto& [row, line] : group) {
        rows_->append(row);
        ++committed_rows_;
        table_->append(line);
    }
    rows_->flush();
    commit_at_ = std::chrono::steady_clock::now() + commit_interval;
}

void ResultFolder::end(const RunRecord& record) {
    commit();
    table_->flush();  // only here, since --resume makes it anew from the rows
    record.write(folder_);
}

std::string ResultFolder::rows_file() const { return path_text(folder_ / layout::rows); }

}  // namespace sconce::cli
