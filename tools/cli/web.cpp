#include <iostream>
#include <sconce/sconce.hpp>

#include "batch/inputs.hpp"
#include "batch/options.hpp"
#include "console.hpp"

namespace sconce::cli {
namespace {

void write_row(const Json& file, const Json& fields) {
    Json row{{"file", file}, {"status", fields.contains("error") ? "error" : "ok"}};
    row.update(fields);
    if (!(std::cout << to_text(row) + '\n' << std::flush)) throw std::runtime_error("cannot write the results");
}

}  // namespace

Exit web(const ModelFlags& model_flags, const WebFlags& flags) {
    Found strips = find_inputs({.inputs = flags.strips});
    const Model model(model_flags.path, model_flags.joined());
    const Web strand(model, flags.first_row);
    const std::uint32_t decoding = decode_flags(Json::parse(model.describe()));
    std::size_t pushed = 0;
    bool broken = false;
    while (!broken && !strips.paths.empty()) {
        const std::string path = strips.paths.pop();
        try {
            write_row(path, Json::parse(strand.push(Picture(path, decoding).frame()).json()));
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

}  // namespace sconce::cli
