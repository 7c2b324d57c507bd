#include <cmath>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/wording.hpp"
#include "eval/evaluation.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"
#include "flags/command.hpp"
#include "gallery/flags.hpp"
#include "gallery/layers.hpp"
#include "labels/true_masks.hpp"
#include "os/private_folder.hpp"
#include "results/stages.hpp"

namespace sconce::cli {
namespace {

/// The truth is of what a file holds last. Returns how many rows went.
std::size_t keep_last_rows(RunResults& run) {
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

GalleryPage page_of(const Evaluation& evaluation) {
    GalleryPage page{evaluation.run, evaluation.scoring, "eval", {}, evaluation.notes, to_json(evaluation, false)};
    const Truth& truth = evaluation.truth;
    for (std::size_t i = 0; i < evaluation.images.size(); ++i) {
        const ImageJudgement& image = evaluation.images[i];
        const Outcome rank = image.wrong_class ? std::min(image.outcome, Outcome::wrong_class) : image.outcome;
        page.outcomes.push_back({static_cast<int>(rank), name_of(image.outcome)});
        RowTruth& shown = page.truth.emplace_back(
            RowTruth{image.truth, truth.images[i].defective, image.wrong_class, image.location.score, image.iou});
        for (const TrueBox& box : truth.images[i].boxes) shown.boxes.push_back(box.in_pixels(evaluation.run.rows[i]));
    }
    if (truth.kind == Truth::Kind::masks)
        page.truth_layer = [&](std::size_t row) {
            return edge_layer(read_true_mask(evaluation.run, truth, row), truth.classes.background);
        };
    return page;
}

Exit judge(const std::string& results, const EvalFlags& flags, bool keeps_files) {
    RunResults run = read_results(results);
    const std::size_t superseded = keep_last_rows(run);
    Truth truth = find_truth(run, flags.truth, flags.page.images);
    if (superseded > 0)
        truth.notes.push_back("Left out, since their files have a later row: " + counted(superseded, "row") + '.');
    choose_stage(run, flags.score.stage,
                 truth.kind == Truth::Kind::folders
                     ? Geometry::any
                     : (truth.kind == Truth::Kind::masks ? Geometry::masks : Geometry::boxes));
    const Evaluation evaluation(run, std::move(truth), flags);
    const std::string json = flags.json || keeps_files ? to_json_text(evaluation) : "";
    print(flags.json ? json : to_plain_text(evaluation));
    if (keeps_files) {
        write_durably(run.output("eval.json"), json);
        GalleryPage page = page_of(evaluation);
        tell("the figures and the images are in " + path_text(write_page(page, flags.page)));
    } else if (!flags.json) {
        tell("add --out DIR to keep the results, with a page that shows these figures and the images");
    }
    return evaluation.complete() ? all_ran : some_failed;
}

Exit eval(const EvalFlags& flags) {
    const ModelFlags& model = flags.run.model;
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
    std::optional<os::PrivateFolder> scratch;
    if (run_flags.out.empty()) run_flags.out = path_text(scratch.emplace().path());
    if (const Exit status = run(run_flags); status != all_ran && status != some_failed) return status;
    return judge(run_flags.out, flags, !scratch);
}

}  // namespace

Action declare_eval(CLI::App& command) {
    command.description("Compare a model with the truth, and choose a threshold");
    const auto flags = std::make_shared<EvalFlags>();
    add_model_flags(command, flags->run.model);
    command.get_option("MODEL")->description("A model, or without IMAGES the results of an earlier run");
    CLI::Option* images = command.add_option("IMAGES", flags->images, "A folder of images");

    TruthFlags& truth = flags->truth;
    CLI::Option* masks = command.add_option("--masks", truth.masks, "The truth is mask images")->type_name("DIR");
    command.add_option("--ignore-id", truth.ignore_id, "Leave out the pixels that have this value in a true mask")
        ->check(CLI::Range(1, 65535));
    CLI::Option* yolo =
        command.add_option("--yolo", truth.yolo, "The truth is YOLO label files")->type_name("DIR")->excludes(masks);
    CLI::Option* names = command
                             .add_option("--names", truth.names,
                                         "The truth's class names. By default a classes.txt or data.yaml beside it")
                             ->type_name("FILE");
    command
        .add_option("--mask-values", truth.mask_values,
                    "Each class's value in a true mask: 0,102,255 or 102=pit,255=crack")
        ->type_name("LIST")
        ->excludes(yolo, names);
    command
        .add_option("--yolo-offset", truth.yolo_offset, "Match classes by number: the model's id for YOLO's class 0")
        ->check(CLI::Range(0, 65535))
        ->excludes(masks, names);

    CLI::Option* threshold = command.add_option("--threshold", flags->threshold, "Judge this threshold");
    command.add_option("--max-escapes", flags->max_escapes, "Choose the threshold for this share of escapes at most")
        ->check(CLI::Range(0.0, 100.0))
        ->type_name("PERCENT")
        ->capture_default_str()
        ->excludes(threshold);
    add_gallery_flags(command, flags->score, flags->page);

    CLI::Option* out = command.add_option("--out", flags->run.out, "Keep the results here, with eval.html")
                           ->type_name("DIR")
                           ->needs(images);
    command.add_flag("--overwrite", flags->run.overwrite, "Replace earlier results in that folder")->needs(out);
    command.add_flag("--ignore-orientation", flags->run.ignore_orientation, "Do not turn images as EXIF says");
    for (const char* name :
         {"--recipe", "--device", "--precision", "--isolate", "--no-isolate", "--options", "--ignore-orientation"})
        command.get_option(name)->needs(images);
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return eval(*flags); };
}

}  // namespace sconce::cli
