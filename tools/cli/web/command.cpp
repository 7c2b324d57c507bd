#include <sconce/sconce.hpp>

#include "console/console.hpp"
#include "console/json.hpp"
#include "flags/command.hpp"
#include "inputs/listed_feed.hpp"

namespace sconce::cli {
namespace {

struct WebFlags {
    ModelFlags model;
    std::vector<std::string> strips;
    std::string camera;
    std::uint64_t first_row = 0;
};

void write_row(const Json& file, const Json& fields) {
    Json row{{"file", file}, {"status", fields.contains("error") ? "error" : "ok"}};
    row.update(fields);
    print(to_text(row) + '\n');
}

Exit web(const WebFlags& flags) {
    InputList strips = find_inputs({.inputs = flags.strips});
    const Model model(flags.model.path, flags.model.joined());
    const Web strand(model, flags.first_row);
    const std::uint32_t decoding = decode_flags(Json::parse(model.describe()));
    std::size_t pushed = 0;
    bool broken = false;
    while (!broken && !strips.paths.empty()) {
        const std::string path = strips.paths.pop();
        try {
            const Picture picture(path, decoding);
            sconce_frame strip = picture.frame();
            flags.model.apply_to(strip, flags.camera);
            write_row(path, Json::parse(strand.push(strip).json()));
            ++pushed;
        } catch (const Exception& error) {
            // Without this strip, the rows below it would get the wrong numbers.
            write_row(path, {{"error", error.what()}});
            tell("the web ends before " + path + ": " + error.what());
            broken = true;
        }
    }
    if (pushed == 0) return nothing_ran;
    write_row(nullptr, Json::parse(strand.flush().json()));
    return broken ? some_failed : all_ran;
}

}  // namespace

Action declare_web(CLI::App& command) {
    command.description("Run images as the strips of one endless web");
    const auto flags = std::make_shared<WebFlags>();
    add_model_flags(command, flags->model);
    command.add_option("STRIP", flags->strips, "Image files or folders, from the top down")->required();
    command.add_option("--first-row", flags->first_row, "The number of the first strip's top row")
        ->check(CLI::NonNegativeNumber);
    command.add_option("--camera", flags->camera, "Judge by the rules of this camera")->type_name("NAME");
    return [flags] { return web(*flags); };
}

}  // namespace sconce::cli
