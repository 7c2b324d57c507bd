#include <sconce/sconce.hpp>

#include "console/console.hpp"
#include "console/json.hpp"
#include "flags/command.hpp"
#include "os/path.hpp"

namespace sconce::cli {

// SCONCE_COMMANDS(X) is X(NAME) for each folder that calls sconce_command().
#include "commands.inc"
#define SCONCE_DECLARE(name) Action declare_##name(CLI::App& command);
SCONCE_COMMANDS(SCONCE_DECLARE)

namespace {

int dispatch(std::vector<std::string> arguments) {
    CLI::App app("Runs neural networks on images.", "sconce");
    app.require_subcommand(0, 1);
    app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
        return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    app.set_version_flag(
        "--version", [] { return to_text(Json::parse(build_info()), 2); }, "Show the version, the build and the GPUs");
    std::map<std::string, Action> actions;
#define SCONCE_ADD(name) actions[#name] = declare_##name(*app.add_subcommand(#name));
    SCONCE_COMMANDS(SCONCE_ADD)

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
    return actions.at(app.get_subcommands()[0]->get_name())();
}

int run_command(std::vector<std::string> arguments) {
    prepare_console();
    show_log(SCONCE_LOG_WARNING);
    int status = nothing_ran;
    try {
        status = dispatch(std::move(arguments));
    } catch (const std::exception& error) {
        tell(error.what());
    }
    hide_log();
    return status;
}

}  // namespace
}  // namespace sconce::cli

#ifdef _WIN32
int wmain(int argc, wchar_t** argv) {
    std::vector<std::string> arguments;
    for (int i = 1; i < argc; ++i) arguments.push_back(sconce::os::to_utf8(argv[i]));
    return sconce::cli::run_command(arguments);
}
#else
int main(int argc, char** argv) { return sconce::cli::run_command({argv + 1, argv + argc}); }
#endif
