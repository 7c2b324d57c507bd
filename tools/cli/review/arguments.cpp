#include "../arguments.hpp"

#include "commands.hpp"

namespace sconce::cli {
namespace {

using namespace review;

void add_looking_flags(CLI::App& command, ScoreFlags& score, PageFlags& page) {
    command.add_option("--good", score.good, "The label or folder of good parts. By default good, ok, pass or normal")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command.add_option("--by", score.by, "Rank an image by its best finding's score, or by its largest one's area")
        ->check(CLI::IsMember({"score", "area"}))
        ->capture_default_str();
    command.add_option("--stage", score.stage, "The stage of a pipeline whose findings give the score and the figures")
        ->type_name("NAME");
    command.add_option("--pictures", page.pictures, "How many images the page gets its own copy of, failures first")
        ->check(CLI::Range(0, 1000000000))
        ->type_name("N")
        ->capture_default_str();
    command.add_option("--images", page.images, "Where the folder of inputs is now, if it has moved")->type_name("DIR");
}

void add_report(CLI::App& app, Parsed& parsed) {
    const auto flags = std::make_shared<ReportFlags>();
    CLI::App* command = app.add_subcommand("report", "Write a page for looking through a run's results");
    command->add_option("RESULTS", flags->results, "A folder from run --out, or a .jsonl file")->required();
    add_looking_flags(*command, flags->score, flags->page);
    command->callback([&parsed, flags] { parsed.command = [flags] { return report(*flags); }; });
}

void add_eval(CLI::App& app, Parsed& parsed) {
    const auto flags = std::make_shared<EvalFlags>();
    CLI::App* command = add_command(app, "eval", "Compare a model with the truth, and choose a threshold", parsed);
    command->get_option("MODEL")->description("A model, or without IMAGES the results of an earlier run");
    CLI::Option* images = command->add_option("IMAGES", flags->images, "A folder of images");

    TruthFlags& truth = flags->truth;
    CLI::Option* masks = command->add_option("--masks", truth.masks, "The truth is mask images")->type_name("DIR");
    command->add_option("--ignore-id", truth.ignore_id, "Leave out the pixels that have this value in a true mask")
        ->check(CLI::Range(1, 65535));
    CLI::Option* yolo =
        command->add_option("--yolo", truth.yolo, "The truth is YOLO label files")->type_name("DIR")->excludes(masks);
    CLI::Option* names = command
                             ->add_option("--names", truth.names,
                                          "The truth's class names. By default a classes.txt or data.yaml beside it")
                             ->type_name("FILE");
    command
        ->add_option("--mask-values", truth.mask_values,
                     "Each class's value in a true mask: 0,102,255 or 102=pit,255=crack")
        ->type_name("LIST")
        ->excludes(yolo, names);
    command
        ->add_option("--yolo-offset", truth.yolo_offset, "Match classes by number: the model's id for YOLO's class 0")
        ->check(CLI::Range(0, 65535))
        ->excludes(masks, names);

    CLI::Option* threshold = command->add_option("--threshold", flags->threshold, "Judge this threshold");
    command->add_option("--max-escapes", flags->max_escapes, "Choose the threshold for this share of escapes at most")
        ->check(CLI::Range(0.0, 100.0))
        ->type_name("PERCENT")
        ->capture_default_str()
        ->excludes(threshold);
    add_looking_flags(*command, flags->score, flags->page);

    CLI::Option* out = command->add_option("--out", flags->run.out, "Keep the results here, with eval.html")
                           ->type_name("DIR")
                           ->needs(images);
    command->add_flag("--overwrite", flags->run.overwrite, "Replace earlier results in that folder")->needs(out);
    command->add_flag("--ignore-orientation", flags->run.ignore_orientation, "Do not turn images as EXIF says");
    for (const char* name :
         {"--recipe", "--device", "--precision", "--isolate", "--no-isolate", "--options", "--ignore-orientation"})
        command->get_option(name)->needs(images);
    command->add_flag("--json", flags->json, "Print JSON");
    command->callback([&parsed, flags] { parsed.command = [&parsed, flags] { return eval(parsed.model, *flags); }; });
}

void add_diff(CLI::App& app, Parsed& parsed) {
    const auto flags = std::make_shared<DiffFlags>();
    CLI::App* command = app.add_subcommand("diff", "List the images on which two runs disagree");
    command->add_option("FIRST", flags->first, "A folder from run --out, or a .jsonl file")->required();
    command->add_option("SECOND", flags->second, "Another")->required();
    command->add_option("--tolerance", flags->tolerance, "How far a score may move")
        ->check(CLI::Range(0.0, 1e30))
        ->type_name("NUMBER")
        ->capture_default_str();
    command->add_option("--iou", flags->iou, "The least overlap of two boxes or masks that agree")
        ->check(CLI::Range(0.0, 1.0))
        ->capture_default_str();
    command->add_flag("--json", flags->json, "Print JSON");
    command->callback([&parsed, flags] { parsed.command = [flags] { return diff(*flags); }; });
}

}  // namespace

void add_review_commands(CLI::App& app, Parsed& parsed) {
    add_report(app, parsed);
    add_eval(app, parsed);
    add_diff(app, parsed);
}

}  // namespace sconce::cli
