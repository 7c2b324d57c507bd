#include "flags/command.hpp"
#include "gallery/flags.hpp"
#include "report/report.hpp"

namespace sconce::cli {

Action declare_report(CLI::App& command) {
    command.description("Write a page for looking through a run's results");
    const auto flags = std::make_shared<ReportFlags>();
    command.add_option("RESULTS", flags->results, "A folder from run --out, or a .jsonl file")->required();
    add_gallery_flags(command, flags->score, flags->page);
    return [flags] {
        write_report(*flags);
        return all_ran;
    };
}

}  // namespace sconce::cli
