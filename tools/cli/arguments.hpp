// What the families of commands share while the command line is read.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "commands.hpp"

namespace sconce::cli {

struct Parsed {
    ModelFlags model;
    bool verbose = false;
    std::function<Exit()> command;  ///< Set by the callback of the command that was given.
};

/// A command that takes a model, with the flags that all of those have.
inline CLI::App* add_command(CLI::App& app, const char* name, const char* purpose, Parsed& parsed) {
    ModelFlags& model = parsed.model;
    CLI::App* command = app.add_subcommand(name, purpose);
    command->add_option("MODEL", model.path, "A TorchScript file, a .pt2 package or a pipeline")->required();
    command->add_option("--recipe", model.recipe, "A recipe to use in place of the model's own")->type_name("FILE");
    command->add_option("--device", model.device, "auto (the default), cpu, cuda or cuda:N");
    command->add_option("--precision", model.precision, "fp32 (the default) or fp16");
    CLI::Option* isolate = command->add_flag(
        "--isolate", model.isolate, "Run the model in a worker process (the default), even with SCONCE_ISOLATE=off");
    command->add_flag("--no-isolate", model.no_isolate, "Run it in this process, which a crash or a hang then ends")
        ->excludes(isolate);
    command->add_option("--options", model.options,
                        "Other options of the library, such as \"memory_limit=240MB;lanes=2\"");
    command->add_flag("-v,--verbose", parsed.verbose, "Show the library's whole log");
    return command;
}

void add_batch_commands(CLI::App& app, Parsed& parsed);
void add_review_commands(CLI::App& app, Parsed& parsed);

}  // namespace sconce::cli
