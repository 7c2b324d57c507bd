#include <algorithm>
#include <chrono>
#include <iomanip>
#include <sconce/sconce.hpp>
#include <sstream>

#include "base/text.hpp"
#include "console/console.hpp"
#include "console/json.hpp"
#include "console/wording.hpp"
#include "flags/command.hpp"

namespace sconce::cli {
namespace {

struct LearnFlags {
    ModelFlags backbone;
    std::string folder, out;
    std::map<std::string, std::string> options;
    bool tiles = false, keep_all = false, json = false;

    std::string joined() const {
        std::string all = cat(tiles ? "tiles=on;" : "", keep_all ? "keep_all=on;" : "");
        for (const auto& [key, value] : options) {
            std::ostringstream quoted;
            quoted << std::quoted(value, '"', '"');
            if (!value.empty()) all += cat(key, '=', quoted.str(), ';');
        }
        return all + backbone.joined();
    }
};

std::string summary_text(const Json& summary, double seconds) {
    double highest = 0;
    for (const Json& image : summary["images"]) {
        if (image["status"] == "learned") highest = std::max(highest, image["score"].get<double>());
    }
    const std::size_t learned = summary["learned"];
    const std::size_t left_out = summary["images"].size() - learned;
    return cat("Learned ", counted(learned, "good part"), " in ", duration_text(seconds),
               left_out > 0 ? cat(", and left out ", counted(left_out, "image")) : "", "\nHeld out, they scored up to ",
               fixed(highest, 2), ". A score above 1 is an anomaly\nModel   ", printable(summary["model"]),
               "\nReport  ", printable(summary["report"]), '\n');
}

Exit learn(const LearnFlags& flags) {
    const auto start = std::chrono::steady_clock::now();
    const Json summary = Json::parse(sconce::learn(flags.folder, flags.backbone.path, flags.out, flags.joined()));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    print(flags.json ? to_text(summary, 2) + '\n' : summary_text(summary, taken.count()));
    const auto is_unreadable = [](const Json& image) { return image["status"] == "unreadable"; };
    return std::ranges::any_of(summary["images"], is_unreadable) ? some_failed : all_ran;
}

}  // namespace

Action declare_learn(CLI::App& command) {
    command.description("Make an anomaly model from images of good parts");
    const auto flags = std::make_shared<LearnFlags>();
    command.add_option("GOOD_FOLDER", flags->folder, "Images of ten or more good parts of one product")->required();
    command.add_option("--backbone", flags->backbone.path, "A network from: sconce-export backbone")->required();
    command.add_option("--out", flags->out, "The model's file, such as part.sconce")->required();
    command.add_option("--report", flags->options["report"],
                       "The report's file. By default beside the model, as .html");
    command.add_option("--rules", flags->options["rules"],
                       "A file of rules for the model. By default any anomaly fails");
    command.add_option("--size", flags->options["size"],
                       "The network's input, such as 384x256. By default the backbone's");
    command.add_flag("--tiles", flags->tiles, "Inspect at full resolution, in tiles of that size");
    command.add_option("--false-rejects", flags->options["false_rejects"],
                       "The percentage of good parts that may fail. By default 5");
    command.add_option("--patches", flags->options["patches"], "The size of the memory bank. More are slower");
    command.add_flag("--keep-all", flags->keep_all, "Learn even the images that are unlike the others");
    command.add_option("--recipe", flags->backbone.recipe, "The backbone's recipe, in place of its own");
    add_library_flags(command, flags->backbone);
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return learn(*flags); };
}

}  // namespace sconce::cli
