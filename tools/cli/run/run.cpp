#include "run/run.hpp"

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/progress.hpp"
#include "console/wording.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "inputs/listed_feed.hpp"
#include "inputs/watched_feed.hpp"
#include "output/result_folder.hpp"
#include "output/tally.hpp"
#include "run/interrupts.hpp"
#include "run/job_pool.hpp"
#include "run/opening.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace sconce::cli {
namespace {

std::string shard_text(const std::optional<Shard>& shard) {
    return shard ? "shard " + std::to_string(shard->index) + '/' + std::to_string(shard->count) : "not a shard";
}

class BatchRun {
public:
    /// Settles what is to be done before the model is loaded, which takes longer than most mistakes do to find.
    explicit BatchRun(const RunFlags& flags)
        : flags_(flags), working_directory_(path_text(std::filesystem::current_path())) {
        if (!flags.shard.empty()) record_.shard = Shard::parse(flags.shard);
        if (!flags.out.empty()) {
            using enum ResultFolder::ExistingResults;
            folder_.emplace(flags.out, flags.resume ? resume : (flags.overwrite ? overwrite : refuse),
                            "Choose another folder, or add --resume or --overwrite");
        }
        if (!flags.reference.empty()) {
            references_.emplace(flags_);
            flags_.excludes = [this, others = flags.excludes](const std::string& path) {
                return references_->contains(path) || (others && others(path));
            };
        }
        feed_ = flags.watch ? watched_feed() : listed_feed();
#ifdef __GLIBC__
        malloc_trim(0);  // sorting and naming the inputs took more memory than their list does
#endif
    }

    /// True if an interrupt left inputs undone.
    bool go() {
        std::size_t total = feed_->remaining().value_or(0);
        const Model model = open_for_a_run(flags_.model, total);
        Inspector inspector(model, flags_, references_ ? &*references_ : nullptr);
        record_.set_model(Json::parse(model.describe()));
        record_.settings = {{"overlays", flags_.overlays},
                            {"dump_input", flags_.dump_input},
                            {"ignore_orientation", flags_.ignore_orientation},
                            {"rules", Json::parse(model.rules())},
                            // As they will read from the file, should they not be UTF-8.
                            {"options", Json::parse(to_text(options_that_change_rows(flags_.model)))}};
        if (!flags_.camera.empty()) record_.settings["camera"] = printable(flags_.camera);
        if (references_) record_.settings["reference"] = references_->identity();
        if (const std::string changes = resumed() ? record_.differences_from(*resumed()) : ""; !changes.empty())
            refuse_to_resume(changes);
        keeps_state_ = inspector.keeps_state();
        if (keeps_state_) check_that_no_frame_is_skipped();

        if (flags_.check) flags_.check(record_.to_json(), inputs_);
        inputs_ = {};

        const Interrupts interrupts;
        if (folder_) folder_->begin(record_);
        if (earlier_rows_ > 0) tell("Resuming after " + std::to_string(earlier_rows_) + " rows");
        if (!rewritten_.empty()) tell("Files that have changed, and run again: " + std::to_string(rewritten_.size()));
        if (keeps_state_ && flags_.jobs > 1) tell("warning: the network keeps state, so --jobs is taken as 1");
        if (flags_.watch) tell("Watching for images. Ctrl-C ends the run");

        ProgressBar progress(total, !flags_.watch);
        const std::size_t jobs = keeps_state_ ? 1 : (flags_.jobs > 0 ? flags_.jobs : inspector.useful_jobs());
        const auto tick = [&] {
            progress.show(new_rows());
            if (folder_) folder_->commit_if_due();
        };
        const auto take_row = [&](Json& row) {
            const FrameIndex frame = FrameIndex::of_row(row);
            const std::size_t more = frame.index == 0 ? frame.count - 1 : 0;
            total += more;
            progress.add_to_total(more);
            take(row);
        };
        keeping_rows([&] {
            run_in_parallel(*feed_, inspector, jobs, take_row, tick);
            ProgressBar::hide();
            record_.finished = new_rows() == total || flags_.watch;
            if (folder_) folder_->end(record_);
        });
        summarise(progress.seconds(), model.health().restarts);
        return !record_.finished;
    }

    Exit exit() const { return tally_.failed() == 0 ? all_ran : (tally_.ran() == 0 ? nothing_ran : some_failed); }

private:
    const RunRecord* resumed() const { return folder_ && folder_->resumed() ? &*folder_->resumed() : nullptr; }
    std::size_t new_rows() const { return tally_.rows() - earlier_rows_; }

    [[noreturn]] void refuse_to_resume(const std::string& change) const {
        throw std::runtime_error("cannot resume the run in " + flags_.out + ", because " + change +
                                 ". Run it as before, choose another folder, or start again with --overwrite");
    }

    /// Each frame's answer depends on those before it, so a run must give the network all of them.
    void check_that_no_frame_is_skipped() const {
        const std::string cause = "the network keeps state between frames, so ";
        if (record_.shard && record_.shard->count > 1)
            throw std::runtime_error(cause + "a shard would get other answers than a whole run. Leave out --shard");
        if (earlier_rows_ > 0 && feed_->remaining() != 0) {
            throw std::runtime_error(
                "cannot resume the run in " + flags_.out + ": " + cause +
                "the rest would get other answers. Choose another folder, or start again with --overwrite");
        }
    }

    /// If `work` fails, the rows that were made before are still written.
    void keeping_rows(const std::function<void()>& work) {
        try {
            work();
        } catch (const std::exception& error) {
            if (!folder_) throw;
            tell(error.what());
            try {
                folder_->commit();
            } catch (const Error&) {
                // The disk is full. The count below is of the rows that are there.
            }
            throw std::runtime_error(how_to_go_on());
        }
    }

    /// Knows the rows that are already there.
    InputManifest make_manifest(const CommonRoot& root) {
        record_.root = root.text();
        record_.working_directory = working_directory_;
        record_.watched = flags_.watch || (resumed() && resumed()->watched);
        if (const RunRecord* earlier = resumed()) {
            if (shard_text(record_.shard) != shard_text(earlier->shard))
                refuse_to_resume("it was " + shard_text(earlier->shard) + ", and this is " + shard_text(record_.shard));
            if (!record_.root.starts_with(earlier->root))
                refuse_to_resume("its inputs were under " + earlier->root + ", and these are under " + record_.root);
            record_.root = earlier->root;
            record_.working_directory = earlier->working_directory;
        }
        InputManifest manifest(record_.root, record_.shard.value_or(Shard()), record_.watched,
                               folder_ ? folder_->last_written() : std::filesystem::file_time_type());
        if (references_ && incomplete_.empty() && rewritten_.empty()) {
            std::vector<ImageName> images;
            images.reserve(inputs_.size());
            for (const InputFile& input : inputs_) images.push_back({name_under(record_.root, input.path)});
            references_->pair(images, record_.root);
        }
        if (!folder_) return manifest;
        tally_ = {};
        std::unordered_map<std::string, std::uint32_t> frames_lacking;
        folder_->recover([&](const Json& row) {
            const std::string name = name_of_file(row);
            if ((flags_.retry && row["status"] != "ok") || incomplete_.contains(name)) return false;
            if (rewritten_.contains(without_copy_mark(name, row["file"]))) return false;
            const FrameIndex frame = FrameIndex::of_row(row);
            if (frame.count > 1 && --frames_lacking.try_emplace(name, frame.count).first->second == 0)
                frames_lacking.erase(name);
            if (frame.index == 0) manifest.restore(name, row["file"], FileVersion::of_row(row));
            if (frame.index == 0 && references_ && !record_.watched && row["status"] == "ok" &&
                !references_->is_current(row))
                new_references_.insert(without_copy_mark(name, row["file"]));
            tally_.add(row);
            return true;
        });
        // A file's frames stay together and in order, so one that lacks a row runs again whole.
        for (const auto& entry : frames_lacking) incomplete_.insert(entry.first);
        if (!frames_lacking.empty()) return make_manifest(root);
        earlier_rows_ = tally_.rows();
        return manifest;
    }

    std::unique_ptr<Feed> listed_feed() {
        InputList found = find_inputs(flags_);
        const std::size_t count = found.paths.size();
        if (flags_.check || references_) {
            for (PathQueue paths = found.paths; !paths.empty();) {
                const std::string path = paths.pop();
                inputs_.push_back({path, name_under(found.root.text(), path)});
            }
        }
        InputManifest manifest = make_manifest(found.root);
        if (earlier_rows_ > 0 && !record_.watched) {
            rewritten_.merge(new_references_);
            for (PathQueue paths = found.paths; !paths.empty();) {
                const std::string path = paths.pop();
                if (manifest.was_rewritten(path)) rewritten_.insert(name_under(manifest.root(), path));
            }
            if (!rewritten_.empty()) manifest = make_manifest(found.root);
        }
        auto feed = std::make_unique<ListedFeed>(std::move(found), manifest);
        record_.inputs = {{"count", count}, {"digest", hexadecimal(manifest.digest())}};
        return feed;
    }

    std::unique_ptr<Feed> watched_feed() {
        std::vector<FileSearch> searches = searches_to_watch(flags_);
        CommonRoot root;
        for (const FileSearch& search : searches) root.add_folder(search.folder());
        return std::make_unique<WatchedFeed>(flags_, std::move(searches), make_manifest(root));
    }

    void take(Json& row) {
        if (row.contains("error")) tell(row["error"]);
        rebase_file(row, working_directory_, record_.working_directory);
        if (folder_) {
            folder_->append(row);
        } else {
            ProgressBar::hide();
            print(to_text(row) + '\n');
        }
        tally_.add(row);
    }

    std::string how_to_go_on() const {
        std::string stopped =
            "Stopped after " + std::to_string(folder_ ? folder_->committed_rows() : tally_.rows()) + " rows";
        if (!folder_) return stopped;
        return stopped + ", which are kept" + (keeps_state_ ? "" : ". To go on, run the same command with --resume");
    }

    void summarise(double seconds, std::uint32_t restarts) const {
        std::string line = tally_.counts() + ", ";
        if (earlier_rows_ > 0) line += "of which " + std::to_string(new_rows()) + " now, ";
        line += "in " + duration_text(seconds) + " on " + record_.model.value("device", "");
        if (new_rows() > 1 && !flags_.watch)
            line += ", at " + fixed(static_cast<double>(new_rows()) / seconds, 1) + " images a second";
        tell(record_.shard ? line + ", as " + shard_text(record_.shard) : line);
        tally_.tell_findings();
        if (restarts > 0) tell("Restarts of the worker: " + std::to_string(restarts));
        if (feed_->passed_over() > 0) tell("Files passed over as not images: " + std::to_string(feed_->passed_over()));
        if (folder_) tell("Results: " + folder_->rows_file());
        if (!record_.finished) tell(how_to_go_on());
    }

    RunFlags flags_;
    std::optional<References> references_;
    std::vector<InputFile> inputs_;  ///< Only for a check, or for references.
    const std::string working_directory_;
    RunRecord record_;
    std::optional<ResultFolder> folder_;
    std::unique_ptr<Feed> feed_;
    Tally tally_;
    std::size_t earlier_rows_ = 0;
    std::unordered_set<std::string> rewritten_;       ///< The names of the inputs whose earlier rows are replaced.
    std::unordered_set<std::string> new_references_;  ///< Those among them whose reference has changed.
    std::unordered_set<std::string> incomplete_;      ///< Those of which some frames have no row.
    bool keeps_state_ = false;
};

}  // namespace

Exit run(const RunFlags& flags) {
    if (BatchRun batch(flags); !batch.go()) return batch.exit();
    Interrupts::pass_on();
}

}  // namespace sconce::cli
