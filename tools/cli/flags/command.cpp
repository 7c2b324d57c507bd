#include "flags/command.hpp"

#include "console/console.hpp"

namespace sconce::cli {

void add_library_flags(CLI::App& command, ModelFlags& flags, std::int32_t log_level) {
    command.add_option("--device", flags.device, "auto (the default), cpu, cuda or cuda:N");
    command.add_option("--precision", flags.precision, "auto (the default), fp32, tf32, fp16 or int8");
    command.add_option("--engine", flags.engine, "What runs the network. By default the model's format chooses")
        ->type_name("NAME");
    command.add_option("--pixel-size", flags.pixel_size, "A pixel's size on the part, such as 0.05mm or 50x60um")
        ->type_name("SIZE");
    CLI::Option* isolate = command.add_flag(
        "--isolate", flags.isolate, "Run the model in a worker process (the default), even with SCONCE_ISOLATE=off");
    command.add_flag("--no-isolate", flags.no_isolate, "Run it in this process, which a crash or a hang then ends")
        ->excludes(isolate);
    command.add_option("--options", flags.options,
                       "Other options of the library, such as \"memory_limit=240MB;lanes=2\"");
    command.add_flag("-v,--verbose", flags.verbose, "Show the library's whole log");
    command.callback([&flags, log_level] {
        if (flags.no_isolate) turn_isolation_off();
        show_log(flags.verbose ? SCONCE_LOG_DEBUG : log_level);
    });
}

void add_model_flags(CLI::App& command, ModelFlags& flags, std::int32_t log_level) {
    command.add_option("MODEL", flags.path, "A TorchScript or ONNX file, a .pt2 package or a pipeline")->required();
    command.add_option("--recipe", flags.recipe, "A recipe to use in place of the model's own")->type_name("FILE");
    add_library_flags(command, flags, log_level);
}

}  // namespace sconce::cli
