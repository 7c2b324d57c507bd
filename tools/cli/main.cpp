#include <sconce/sconce.hpp>

#include "arguments.hpp"
#include "console.hpp"

namespace sconce::cli {
namespace {

int dispatch(std::vector<std::string> arguments) try {
    prepare_console();
    CLI::App app("Runs TorchScript models on images.", "sconce");
    app.require_subcommand(0, 1);
    app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
        return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    app.set_version_flag(
        "--version", [] { return to_text(Json::parse(build_info()), 2); }, "Show the version, the build and the cards");
    Parsed parsed;
    const ModelFlags& model = parsed.model;
    bool json = false;

    add_batch_commands(app, parsed);
    add_review_commands(app, parsed);

    WebFlags web_flags;
    CLI::App* web_command = add_command(app, "web", "Run images as the strips of one endless web", parsed);
    web_command->add_option("STRIP", web_flags.strips, "Image files or folders, from the top down")->required();
    web_command->add_option("--first-row", web_flags.first_row, "The number of the first strip's top row")
        ->check(CLI::NonNegativeNumber);

    CLI::App* inspect_command = add_command(app, "inspect", "Show how a model will run, or why it will not", parsed);
    inspect_command->add_flag("--json", json, "Print JSON");

    BenchFlags bench_flags;
    CLI::App* bench_command = add_command(app, "bench", "Time frames from the call to the result", parsed);
    CLI::Option* size =
        bench_command->add_option("--size", bench_flags.size, "The size of the BGR8 frame")->capture_default_str();
    bench_command->add_option("--image", bench_flags.image, "Time this image's pixels instead")
        ->type_name("FILE")
        ->excludes(size);
    CLI::Option* seconds =
        bench_command->add_option("--seconds", bench_flags.seconds, "How long to time each kind of buffer")
            ->capture_default_str()
            ->check(CLI::Range(0.01, 86400.0));
    bench_command->add_option("--frames", bench_flags.frames, "Time this many frames instead")
        ->check(CLI::Range(1, 100000000))
        ->excludes(seconds);
    bench_command->add_flag("--profile", bench_flags.profile, "Also list the time by operator");
    bench_command->add_flag("--json", bench_flags.json, "Print JSON");

    SoakFlags soak_flags;
    CLI::App* soak_command =
        add_command(app, "soak", "Run for long, with errors and swaps, and check that nothing grows", parsed);
    CLI::Option* duration = soak_command->add_option("--seconds", soak_flags.seconds, "How long to run")
                                ->capture_default_str()
                                ->check(CLI::Range(0.01, 1e8));
    soak_command->add_option("--frames", soak_flags.frames, "Run this many frames instead")
        ->check(CLI::Range(1.0, 1e15))
        ->excludes(duration);
    soak_command->add_option("--size", soak_flags.size, "The size of the largest frame")->capture_default_str();
    soak_command
        ->add_option("--swap-to", soak_flags.swap_to, "A second model to take turns with. By default the same one")
        ->type_name("FILE");
    soak_command->add_flag("--json", soak_flags.json, "Print JSON");

    DoctorFlags doctor_flags;
    CLI::App* doctor_command =
        add_command(app, "doctor", "Prove that inference works on this PC, or name what is wrong", parsed);
    doctor_command->get_option("MODEL")->required(false);
    doctor_command->add_option("--logs", doctor_flags.logs, "The folder that your program logs to")->type_name("DIR");
    doctor_command
        ->add_option("--bundle", doctor_flags.bundle, "Also pack the report and the logs, but no image or model")
        ->type_name("FILE.zip");
    doctor_command->add_flag("--json", doctor_flags.json, "Print JSON");

    try {
        std::reverse(arguments.begin(), arguments.end());
        app.parse(arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? all_ran : nothing_ran;
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return nothing_ran;
    }
    if (model.no_isolate) turn_isolation_off();
    // inspect lists the warnings itself, and the other two would repeat them with every open.
    const bool quiet = *inspect_command || *soak_command || *doctor_command;
    const LogToConsole log(parsed.verbose ? SCONCE_LOG_DEBUG : (quiet ? SCONCE_LOG_ERROR : SCONCE_LOG_WARNING));
    if (parsed.command) return parsed.command();
    if (*doctor_command) return doctor(model, doctor_flags);
    if (*web_command) return web(model, web_flags);
    if (*soak_command) return soak(model, soak_flags);
    return *inspect_command ? inspect(model, json) : bench(model, bench_flags);
} catch (const std::exception& error) {
    tell(error.what());
    return nothing_ran;
}

}  // namespace
}  // namespace sconce::cli

#ifdef _WIN32
int wmain(int argc, wchar_t** argv) {
    std::vector<std::string> arguments;
    for (int i = 1; i < argc; ++i) {
        const std::u8string text = std::filesystem::path(argv[i]).u8string();
        arguments.emplace_back(text.begin(), text.end());
    }
    return sconce::cli::dispatch(arguments);
}
#else
int main(int argc, char** argv) { return sconce::cli::dispatch({argv + 1, argv + argc}); }
#endif
