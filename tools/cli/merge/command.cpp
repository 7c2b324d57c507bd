#include <map>

#include "console/console.hpp"
#include "console/json.hpp"
#include "console/progress.hpp"
#include "files/file_version.hpp"
#include "files/frames.hpp"
#include "files/layout.hpp"
#include "files/paths.hpp"
#include "flags/command.hpp"
#include "output/result_folder.hpp"
#include "output/tally.hpp"

namespace sconce::cli {
namespace {

struct MergeFlags {
    std::vector<std::string> shards;
    std::string out;
    bool overwrite = false, partial = false;
};

struct ShardFolder {
    fs::path folder;
    RunRecord record;
};

using ShardFolders = std::map<std::uint32_t, ShardFolder>;

/// False if the folder holds no shard.
bool add_part(ShardFolders& parts, const fs::path& folder) {
    std::optional<RunRecord> record = RunRecord::read(folder);
    if (!record || !record->shard) return false;
    const Shard shard = *record->shard;
    const auto refuse = [&](const ShardFolder& other, const std::string& why) {
        throw std::runtime_error(path_text(folder) + " cannot be joined with " + path_text(other.folder) + ": " + why);
    };
    if (!parts.empty()) {
        const ShardFolder& first = parts.begin()->second;
        if (const std::uint32_t count = first.record.shard->count; shard.count != count)
            refuse(first, "it is one of " + std::to_string(shard.count) + " shards, not of " + std::to_string(count));
        if (const std::string changes = record->differences_from(first.record); !changes.empty())
            refuse(first, changes + ". Run it again as the other was run");
    }
    const auto [place, is_new] = parts.emplace(shard.index, ShardFolder{folder, std::move(*record)});
    if (!is_new && !is_same_folder(folder, place->second.folder))
        refuse(place->second, "both are shard " + std::to_string(shard.index) + ". Leave one out");
    return true;
}

ShardFolders find_parts(const MergeFlags& flags) {
    ShardFolders parts;
    for (const std::string& argument : flags.shards) {
        const fs::path folder = to_path(argument);
        bool found = add_part(parts, folder);
        std::error_code error;
        if (!found) {
            for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
                found = add_part(parts, entry.path()) || found;
        }
        // The shard that is then missing is named below.
        if (!found) tell("warning: there is no shard in " + argument + (error ? ": " + error.message() : ""));
    }
    if (parts.empty()) throw std::runtime_error("found no shards. Name the folders that run --shard --out wrote");
    for (const auto& entry : parts) {
        if (is_same_folder(entry.second.folder, to_path(flags.out)))
            throw std::runtime_error(flags.out + " is one of the shards. Choose another folder for --out");
    }
    return parts;
}

/// Such as "1, 4-9".
std::string missing_shards(const ShardFolders& parts, std::uint32_t count) {
    std::string text;
    std::uint32_t next = 0;
    const auto skip_to = [&](std::uint32_t present) {
        if (present > next) text += (text.empty() ? "" : ", ") + std::to_string(next);
        if (present > next + 1) text += '-' + std::to_string(present - 1);
        next = present + 1;
    };
    for (const auto& entry : parts) skip_to(entry.first);
    skip_to(count);
    return text;
}

std::string shard_name(const ShardFolder& part) {
    return "shard " + std::to_string(part.record.shard->index) + ", in " + path_text(part.folder) + ',';
}

std::vector<std::string> gaps_in(const ShardFolders& parts) {
    std::vector<std::string> gaps;
    const ShardFolder& first = parts.begin()->second;
    const std::uint32_t count = first.record.shard->count;
    if (parts.size() < count) {
        gaps.push_back((parts.size() + 1 == count ? "missing: shard " : "missing: shards ") +
                       missing_shards(parts, count) + " of " + std::to_string(count));
    }
    for (const auto& [index, part] : parts) {
        if (!part.record.finished) gaps.push_back(shard_name(part) + " has not finished");
        if (part.record.inputs != first.record.inputs)
            gaps.push_back(shard_name(part) + " found other inputs than shard " + std::to_string(parts.begin()->first));
    }
    return gaps;
}

/// Where a row lies. Only this is held in memory, and not the row.
struct RowPosition {
    std::string key;  ///< Its name with NULs for slashes, which sorts as folders are searched.
    const ShardFolder* part;
    std::uint64_t offset;
};

std::vector<RowPosition> index_rows(const ShardFolders& parts, std::vector<std::string>& gaps) {
    std::vector<RowPosition> places;
    std::size_t files = 0;
    for (const auto& entry : parts) {
        const ShardFolder& part = entry.second;
        std::uint64_t offset = 0;
        std::size_t damaged = 0;
        read_lines(part.folder, [&](const std::string& line) {
            if (const std::optional<Json> row = complete_row(line, part.folder)) {
                RowPosition& place = places.emplace_back(
                    RowPosition{without_copy_mark(name_of_file(*row), row->at("file")), &part, offset});
                std::replace(place.key.begin(), place.key.end(), '/', '\0');
                files += FrameIndex::of_row(*row).index == 0 ? 1 : 0;
            } else {
                ++damaged;
            }
            offset += line.size() + 1;
        });
        if (damaged > 0)
            gaps.push_back(shard_name(part) + " has rows that are damaged or lack a file: " + std::to_string(damaged));
    }
    // The rows of one file stay in the order of their making.
    std::stable_sort(places.begin(), places.end(),
                     [](const RowPosition& a, const RowPosition& b) { return a.key < b.key; });
    const Json& inputs = parts.begin()->second.record.inputs;
    if (gaps.empty() && inputs.contains("count") && inputs["count"] > files)
        gaps.push_back("there are " + std::to_string(files) + " rows for " + to_text(inputs["count"]) + " inputs");
    return places;
}

/// Outputs are only ever replaced, never changed in place, so two folders can share one.
void link_or_copy(const fs::path& from, const fs::path& to) {
    make_folders(to.parent_path());
    std::error_code error;
    fs::remove(to, error);
    fs::create_hard_link(from, to, error);
    if (!error) return;
    os::AtomicFile copy(to);
    os::read_in_pieces(from, [&](std::span<const std::byte> piece) { copy.write(piece); });
    copy.commit();
}

/// Keeps the shards' files open, but not so many as to run out of descriptors.
class RowReader {
public:
    Json read(const RowPosition& place) {
        if (open_.size() == 256 && !open_.contains(place.part)) open_.erase(open_.begin());
        const fs::path path = place.part->folder / layout::rows;
        std::ifstream& file = open_.try_emplace(place.part, path, std::ios::binary).first->second;
        std::string line;
        if (!std::getline(file.seekg(static_cast<std::streamoff>(place.offset)), line))
            throw std::runtime_error("cannot read " + path_text(path));
        return Json::parse(line);
    }

private:
    std::map<const ShardFolder*, std::ifstream> open_;
};

Exit merge(const MergeFlags& flags) {
    const ShardFolders parts = find_parts(flags);
    using enum ResultFolder::ExistingResults;
    ResultFolder folder(flags.out, flags.overwrite ? overwrite : refuse, "Choose another folder, or add --overwrite");
    std::vector<std::string> gaps = gaps_in(parts);
    const std::vector<RowPosition> places = index_rows(parts, gaps);
    for (const std::string& gap : gaps) tell(gap);
    if (!gaps.empty() && !flags.partial) {
        throw std::runtime_error(
            "nothing was merged. Run the shards again with --resume, or add --partial to join what there is");
    }

    RunRecord record = parts.begin()->second.record;
    record.shard.reset();
    record.finished = false;
    record.watched = std::ranges::any_of(parts, [](const auto& entry) { return entry.second.record.watched; });
    folder.begin(record);
    const fs::path out = to_path(flags.out);
    RowReader reader;
    Tally tally;
    ProgressBar progress(places.size(), true);
    for (const RowPosition& place : places) {
        progress.show(tally.rows());
        Json row = reader.read(place);
        for (const fs::path& output : outputs_of(row)) link_or_copy(place.part->folder / output, out / output);
        rebase_file(row, place.part->record.working_directory, record.working_directory);
        folder.append(row);
        tally.add(row);
    }
    ProgressBar::hide();
    record.finished = gaps.empty();
    folder.end(record);
    tell("Joined " + std::to_string(parts.size()) + " of " + std::to_string(parts.begin()->second.record.shard->count) +
         " shards, in which " + tally.counts());
    tally.tell_findings();
    tell("Results: " + folder.rows_file());
    return gaps.empty() ? all_ran : some_failed;
}

}  // namespace

Action declare_merge(CLI::App& command) {
    command.description("Join the results of run --shard, and name any missing shard");
    const auto flags = std::make_shared<MergeFlags>();
    command.add_option("SHARD", flags->shards, "The shards' folders, or the folder that holds them")->required();
    command.add_option("--out", flags->out, "Write the joined results here")->type_name("DIR")->required();
    command.add_flag("--overwrite", flags->overwrite, "Replace earlier results in that folder");
    command.add_flag("--partial", flags->partial, "Join what there is, even if shards are missing or unfinished");
    return [flags] { return merge(*flags); };
}

}  // namespace sconce::cli
