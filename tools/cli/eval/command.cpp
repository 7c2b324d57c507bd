#include <cmath>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "eval/evaluation.hpp"
#include "eval/gallery_page.hpp"
#include "files/frames.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"
#include "flags/command.hpp"
#include "gallery/flags.hpp"
#include "labels/split.hpp"
#include "os/private_folder.hpp"
#include "results/stages.hpp"
#include "run/flags.hpp"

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

/// Also chooses the stage that is judged.
Truth load_truth(RunResults& run, const EvalFlags& flags) {
    if (run.task == "raw")
        throw std::runtime_error("the task is raw, and tensors cannot be judged. Give a recipe that names a task");
    const std::string root = run.input_root(flags.page.images);
    Truth truth = find_truth(run, flags.truth, root);
    choose_stage(
        run, flags.score.stage,
        truth.has_objects() ? Geometry::boxes : (truth.kind == LabelKind::masks ? Geometry::masks : Geometry::any));
    read_truth(run, Scoring(run, flags.score), flags.truth, root, truth);
    return truth;
}

/// The labels, as they were read before the first image ran.
struct CheckedTruth {
    RunResults plan;
    Truth truth;

    CheckedTruth(const Json& record, const std::vector<InputFile>& inputs, const EvalFlags& flags) {
        std::vector<Json> rows;
        for (const InputFile& input : inputs) {
            for (FrameIndex frame{0, count_frames(to_path(input.path))}; frame.index < frame.count; ++frame.index)
                rows.push_back({{"file", input.path},
                                {"name", input.name + frame.mark()},
                                {"status", "ok"},
                                {"frame", frame.index},
                                {"frames", frame.count}});
        }
        plan = planned_results(record, rows);
        truth = load_truth(plan, flags);
        for (const std::string& note : truth.notes) tell("warning: " + note);
    }

    /// A model without labels shows its classes only in its rows.
    bool serves(const RunResults& run) const {
        return plan.judged.knows_classes && std::ranges::equal(plan.rows, run.rows, {}, &Row::name, &Row::name);
    }
};

void leave_out_unlabelled(RunResults& run, Truth& truth) {
    const std::set<std::string> names(truth.unlabelled.begin(), truth.unlabelled.end());
    std::vector<ImageTruth> all = std::exchange(truth.images, {});
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!names.contains(run.rows[i].name)) truth.images.push_back(std::move(all[i]));
    }
    std::erase_if(run.rows, [&](const Row& row) { return names.contains(row.name); });
}

Exit judge(RunResults run, std::optional<CheckedTruth> checked, const EvalFlags& flags, bool keeps_files) {
    const std::size_t superseded = keep_last_rows(run);
    if (std::ranges::none_of(run.rows, &Row::ran))
        throw std::runtime_error("no input ran. The first error is: " + run.rows[0].error);
    if (checked && !checked->serves(run)) checked.reset();
    if (checked) run.judged = checked->plan.judged;
    Truth truth = checked ? std::move(checked->truth) : load_truth(run, flags);
    if (flags.truth.unlabelled == "skip") leave_out_unlabelled(run, truth);
    if (superseded > 0)
        truth.notes.push_back("Left out, since their files have a later row: " + counted(superseded, "row") + '.');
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
    given_truth(flags.truth);  // refuses a path that is not there, before the model is loaded
    if (!std::isfinite(flags.threshold.value_or(0) + flags.max_escapes.value_or(0) +
                       flags.max_false_rejects.value_or(0) + flags.overlap))
        throw std::runtime_error("--threshold, --overlap and the limits must be finite numbers");
    std::optional<SplitList> split;
    if (!flags.split.empty()) split.emplace(flags.split);
    if (flags.images.empty()) {
        if (std::error_code ignored;
            fs::is_regular_file(to_path(model.path), ignored) && !lower_case(model.path).ends_with(".jsonl"))
            throw std::runtime_error("give a folder of images after " + model.path +
                                     ", or a result folder in its place");
        RunResults results = read_results(model.path);
        if (split) {
            std::erase_if(results.rows, [&](const Row& row) { return !split->contains(row.file); });
            split->check_all_found();
        }
        return judge(std::move(results), std::nullopt, flags, true);
    }

    RunFlags run_flags = flags.run;
    run_flags.inputs = {flags.images};
    run_flags.excludes = [&split, is_label = label_images(flags.truth, flags.images)](const std::string& path) {
        return is_label(path) || (split && !split->contains(path));
    };
    std::optional<CheckedTruth> checked;
    run_flags.check = [&](const Json& record, const std::vector<InputFile>& inputs) {
        if (split) split->check_all_found();
        checked.emplace(record, inputs, flags);
    };
    std::optional<os::PrivateFolder> scratch;
    if (run_flags.out.empty()) run_flags.out = path_text(scratch.emplace().path());
    if (const Exit status = run(run_flags); status != all_ran && status != some_failed) return status;
    return judge(read_results(run_flags.out), std::move(checked), flags, !scratch);
}

void add_truth_flags(CLI::App& command, TruthFlags& truth) {
    const std::array sources{
        command.add_option("--masks", truth.masks, "The truth is mask images")->type_name("DIR"),
        command.add_option("--yolo", truth.yolo, "The truth is YOLO label files")->type_name("DIR"),
        command.add_option("--coco", truth.coco, "The truth is a COCO file")->type_name("FILE"),
        command.add_option("--voc", truth.voc, "The truth is Pascal VOC files")->type_name("DIR"),
        command.add_option("--labelme", truth.labelme, "The truth is LabelMe files")->type_name("DIR")};
    for (std::size_t i = 0; i < sources.size(); ++i) {
        for (std::size_t other = 0; other < i; ++other) sources[i]->excludes(sources[other]);
    }
    command.add_option("--label-names", truth.label_names, "How masks or labels are named, as \"*_test=*_manual1\"")
        ->type_name("PATTERN");
    command
        .add_option("--unlabelled", truth.unlabelled,
                    "An image with no label shows nothing, is left out, or is an error")
        ->check(CLI::IsMember({"empty", "skip", "error"}));
    command.add_option("--valid-areas", truth.valid_areas, "Judge only what is white in these masks, or in this one")
        ->type_name("PATH");
    command
        .add_option("--ignore-id", truth.ignore_value,
                    "Leave out the pixels that have this value or colour in a true mask")
        ->type_name("VALUE");
    CLI::Option* names = command
                             .add_option("--names", truth.names,
                                         "The truth's class names. By default a classes.txt or data.yaml beside it")
                             ->type_name("FILE");
    command
        .add_option("--map-classes", truth.map_classes,
                    "The model's label for a class of the labels: dent=pit,dust=ignore")
        ->type_name("LIST");
    command
        .add_option("--mask-values", truth.mask_values,
                    "Each class's value in a true mask: 0,102,255 or 102=pit,255=crack")
        ->type_name("LIST")
        ->excludes(sources[1], names);
    command
        .add_option("--yolo-offset", truth.yolo_offset, "Match classes by number: the model's id for YOLO's class 0")
        ->check(CLI::Range(0, 65535))
        ->excludes(sources[0], names);
}

}  // namespace

Action declare_eval(CLI::App& command) {
    command.description("Compare a model with the truth, and choose a threshold");
    const auto flags = std::make_shared<EvalFlags>();
    add_model_flags(command, flags->run.model);
    command.get_option("MODEL")->description("A model, or without IMAGES the results of an earlier run");
    CLI::Option* images = command.add_option("IMAGES", flags->images, "A folder of images");

    add_truth_flags(command, flags->truth);
    command.add_option("--split", flags->split, "Judge only the images that this file lists")->type_name("FILE");
    command.add_option("--overlap", flags->overlap, "The least IoU at which a labelled object counts as found")
        ->check(CLI::Range(0.0, 1.0))
        ->capture_default_str();
    command.add_option("--sigmas", flags->sigmas, "How far each key point may stray, as COCO's OKS has it")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");

    CLI::Option* threshold = command.add_option("--threshold", flags->threshold, "Judge this threshold");
    CLI::Option* escapes = command.add_option("--max-escapes", flags->max_escapes,
                                              "Choose the threshold for this share of escapes at most. By default 0");
    CLI::Option* rejects = command
                               .add_option("--max-false-rejects", flags->max_false_rejects,
                                           "Choose it for this share of false rejects at most")
                               ->excludes(escapes);
    for (CLI::Option* limit : {escapes, rejects})
        limit->check(CLI::Range(0.0, 100.0))->type_name("PERCENT")->excludes(threshold);
    command
        .add_flag("--no-verdicts", flags->no_verdicts,
                  "The images do not pass or fail, so leave out escapes and thresholds")
        ->excludes(escapes, rejects);
    add_gallery_flags(command, flags->score, flags->page);

    CLI::Option* out = command.add_option("--out", flags->run.out, "Keep the results here, with eval.html")
                           ->type_name("DIR")
                           ->needs(images);
    command.add_flag("--overwrite", flags->run.overwrite, "Replace earlier results in that folder")->needs(out);
    add_frame_flags(command, flags->run);
    for (const char* name : {"--recipe", "--device", "--precision", "--engine", "--pixel-size", "--camera",
                             "--reference", "--isolate", "--no-isolate", "--options", "--ignore-orientation"})
        command.get_option(name)->needs(images);
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return eval(*flags); };
}

}  // namespace sconce::cli
