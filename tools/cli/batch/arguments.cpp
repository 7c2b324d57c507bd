#include "../arguments.hpp"

namespace sconce::cli {

void add_batch_commands(CLI::App& app, Parsed& parsed) {
    const auto kept = std::make_shared<RunFlags>();
    RunFlags& run_flags = *kept;
    CLI::App* run_command = add_command(app, "run", "Run images, and give one JSON line for each", parsed);
    run_command->add_option("INPUT", run_flags.inputs, "Image files, and folders to search for them")->required();
    CLI::Option* out = run_command->add_option("--out", run_flags.out, "Write results.jsonl, masks and tensors here")
                           ->type_name("DIR");
    run_command->add_flag("--overlays", run_flags.overlays, "Also write each image with its result drawn on it")
        ->needs(out);
    run_command->add_flag("--dump-input", run_flags.dump_input, "Also write each image's input tensor, as .npy")
        ->needs(out);
    run_command->add_flag("--overwrite", run_flags.overwrite, "Replace earlier results in that folder")->needs(out);
    run_command->add_flag("--ignore-orientation", run_flags.ignore_orientation,
                          "Do not turn images as their EXIF data says");
    run_command->callback([&parsed, kept] { parsed.command = [&parsed, kept] { return run(parsed.model, *kept); }; });
}

}  // namespace sconce::cli
