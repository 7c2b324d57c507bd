#include "flags/command.hpp"
#include "run/flags.hpp"

namespace sconce::cli {

Action declare_run(CLI::App& command) {
    command.description("Run images, and give one JSON line for each");
    const auto flags = std::make_shared<RunFlags>();
    add_model_flags(command, flags->model);
    command.add_option("INPUT", flags->inputs, "Image files, folders to search, wildcards, or - for a list on stdin");
    CLI::Option* list =
        command.add_option("--list", flags->list, "Also run the paths in this file, one to a line")->type_name("FILE");
    CLI::Option* out =
        command.add_option("--out", flags->out, "Write results.jsonl, results.csv, masks and tensors here")
            ->type_name("DIR");
    command.add_flag("--overlays", flags->overlays, "Also write each image with its result drawn on it")->needs(out);
    command.add_flag("--dump-input", flags->dump_input, "Also write each image's input tensor, as .npy")->needs(out);
    CLI::Option* overwrite =
        command.add_flag("--overwrite", flags->overwrite, "Replace earlier results in that folder")->needs(out);
    CLI::Option* resume = command.add_flag("--resume", flags->resume, "Run only the inputs that have no row there yet")
                              ->needs(out)
                              ->excludes(overwrite);
    command.add_flag("--retry", flags->retry, "Also run again those whose row is an error")->needs(resume);
    command.add_option("--shard", flags->shard, "Run only part I of N, counted from 0")
        ->type_name("I/N")
        ->check([](const std::string& text) { return text.empty() ? "it is empty, but must be like 0/4" : ""; });
    command.add_option("--jobs", flags->jobs, "Images under way at once. By default enough for the cores and lanes")
        ->check(CLI::Range(std::size_t{1}, RunFlags::most_jobs));
    CLI::Option* watch =
        command.add_flag("--watch", flags->watch, "Go on to run each image that arrives, until Ctrl-C")->excludes(list);
    command.add_option("--settle", flags->settle_seconds, "Seconds that a watched file must stay unchanged")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 86400.0))
        ->needs(watch);
    command.add_option("--patience", flags->patience_seconds, "Seconds more for a watched file that does not decode")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 86400.0))
        ->needs(watch);
    add_frame_flags(command, *flags);
    command.parse_complete_callback([flags] {
        if (flags->inputs.empty() && flags->list.empty()) throw CLI::RequiredError("INPUT");
    });
    return [flags] { return run(*flags); };
}

}  // namespace sconce::cli
