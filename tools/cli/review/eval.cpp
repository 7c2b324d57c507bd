#include <cmath>

#include "../console_text.hpp"
#include "files.hpp"
#include "page.hpp"
#include "stages.hpp"
#include "words.hpp"

namespace sconce::cli::review {
namespace {

/// The truth is of what a file holds last. Returns how many rows went.
std::size_t keep_last_rows(Run& run) {
    std::set<std::string> rewritten;
    for (const Row& row : run.rows) {
        if (row.later_rows > 0) rewritten.insert(row.input);
    }
    const std::size_t count = std::erase_if(run.rows, [](const Row& row) { return row.later_rows > 0; });
    for (Row& row : run.rows) {
        if (rewritten.contains(row.input)) row.name = row.input;
    }
    return count;
}

Exit judge(const std::string& results, const EvalFlags& flags, bool keeps_files) {
    Run run = read_run(results);
    const std::size_t superseded = keep_last_rows(run);
    Truth truth = find_truth(run, flags);
    if (superseded > 0)
        truth.notes.push_back("Left out, since their files have a later row: " + counted(superseded, "row") + '.');
    choose_stage(run, flags.score.stage, truth.kind);
    const Evaluation evaluation(run, std::move(truth), flags);
    const std::string json = flags.json || keeps_files ? to_json_text(evaluation) : "";
    print(flags.json ? json : to_words(evaluation));
    if (keeps_files) {
        write_file(run.output("eval.json"), json);
        Page page{run, evaluation.scoring, "eval", {}, evaluation.notes, &evaluation};
        for (const ImageJudgement& image : evaluation.images) {
            const Outcome rank = image.wrong_class ? std::min(image.outcome, Outcome::wrong_class) : image.outcome;
            page.outcomes.push_back({static_cast<int>(rank), name_of(image.outcome)});
        }
        tell("the figures and the images are in " + to_utf8(write_page(page, flags.page)));
    } else if (!flags.json) {
        tell("add --out DIR to keep the results, with a page that shows these figures and the images");
    }
    return evaluation.complete() ? all_ran : some_failed;
}

}  // namespace

Exit eval(const ModelFlags& model, const EvalFlags& flags) {
    check_folders(flags.truth);
    if (!std::isfinite(flags.threshold.value_or(0) + flags.max_escapes))
        throw std::runtime_error("--threshold and --max-escapes must be finite numbers");
    std::error_code ignored;
    if (flags.images.empty()) {
        if (fs::is_regular_file(to_path(model.path), ignored) && !lower_case(model.path).ends_with(".jsonl"))
            throw std::runtime_error("give a folder of images after " + model.path +
                                     ", or a result folder in its place");
        return judge(model.path, flags, true);
    }

    RunFlags run_flags = flags.run;
    run_flags.inputs = {flags.images};
    std::optional<ScratchFolder> scratch;
    if (run_flags.out.empty()) run_flags.out = to_utf8(scratch.emplace().path());
    if (const Exit status = run(model, run_flags); status != all_ran && status != some_failed) return status;
    return judge(run_flags.out, flags, !scratch);
}

}  // namespace sconce::cli::review
