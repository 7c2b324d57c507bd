// Shows the doctor's report, and packs it for someone else to read.
#include <zip.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sconce/sconce.hpp>
#include <sstream>

#include "console/console.hpp"
#include "console/json.hpp"
#include "files/paths.hpp"
#include "files/writing.hpp"
#include "flags/command.hpp"

namespace sconce::cli {
namespace {

struct DoctorFlags {
    ModelFlags model;
    std::string logs, bundle;
    bool json = false;
};

using Files = std::vector<std::pair<std::string, std::string>>;

std::string as_text(const Json& report) {
    std::ostringstream text;
    text << std::left << "Sconce " << report["version"].get<std::string>() << " on "
         << report["system"].get<std::string>() << "\n\n";
    std::string failed;
    for (const Json& check : report["checks"]) {
        const std::string name = check["name"];
        const std::string status = check["status"];
        text << std::setw(6) << (status == "not_applicable" ? "n/a" : status) << std::setw(17) << name
             << printable(check["found"]) << '\n';
        if (!check["advice"].is_null())
            text << std::setw(23) << ""
                 << "To do: " << printable(check["advice"]) << '\n';
        if (status == "fail") failed += (failed.empty() ? "" : ", ") + name;
    }
    if (!failed.empty()) return text.str() + "\nFailed: " + failed + '\n';
    return text.str() + (report["verdict"] == "warn" ? "\nInference works, with warnings\n" : "\nInference works\n");
}

/// As in line.log, or line.2.log and line.log.2 once it has rotated.
bool is_named_as_a_log(const fs::path& file) { return file.extension() == ".log" || file.stem().extension() == ".log"; }

bool is_text(const std::string& bytes) {
    return std::none_of(bytes.begin(), bytes.end(), [](char letter) { return letter >= 0 && letter < '\t'; });
}

/// The ends of the newest logs. One that is not text is left out, whatever its name.
Files logs_in(const fs::path& folder) {
    constexpr std::size_t most_logs = 20;
    constexpr std::uintmax_t most_bytes = 2'000'000;
    std::error_code error;
    std::vector<std::pair<fs::file_time_type, fs::path>> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (fs::is_regular_file(entry.symlink_status(error)) && is_named_as_a_log(entry.path()))
            found.emplace_back(entry.last_write_time(error), entry.path());
    }
    std::sort(found.rbegin(), found.rend());
    Files logs;
    for (const auto& [time, path] : found) {
        const std::uintmax_t size = fs::file_size(path, error);
        if (error || logs.size() == most_logs) continue;
        std::string end(static_cast<std::size_t>(std::min(size, most_bytes)), '\0');
        std::ifstream file(path, std::ios::binary);
        file.seekg(static_cast<std::streamoff>(size - end.size()))
            .read(end.data(), static_cast<std::streamsize>(end.size()));
        if (file && is_text(end)) logs.emplace_back("logs/" + path_text(path.filename()), end);
    }
    return logs;
}

std::string zip_of(const Files& files) {
    const auto check = [](bool worked) {
        if (!worked) throw std::runtime_error("cannot pack the bundle: there is not enough memory");
    };
    const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr),
                                                     zip_discard);
    check(archive != nullptr);
    zip_source_keep(memory.get());  // the archive owns one reference
    for (const auto& [name, content] : files) {
        zip_source_t* source = zip_source_buffer(archive.get(), content.data(), content.size(), 0);
        check(zip_file_add(archive.get(), printable(name).c_str(), source, ZIP_FL_ENC_UTF_8 | ZIP_FL_OVERWRITE) >= 0);
    }
    check(zip_close(archive.release()) == 0);
    zip_stat_t status{};
    check(zip_source_stat(memory.get(), &status) == 0 && zip_source_open(memory.get()) == 0);
    std::string bytes(status.size, '\0');
    check(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    return bytes;
}

void write_bundle(const std::string& name, const Json& report) {
    Files files = report["log_folder"].is_null() ? Files() : logs_in(to_path(report["log_folder"].get<std::string>()));
    files.insert(files.begin(), {{"doctor.txt", as_text(report)}, {"doctor.json", to_text(report, 2) + '\n'}});
    write_durably(to_path(name), zip_of(files));
    tell("wrote " + name + ", with the report and " + std::to_string(files.size() - 2) +
         " logs, and no image or model");
}

Exit doctor(const DoctorFlags& flags) {
    if (!flags.bundle.empty()) {
        const fs::path bundle = fs::absolute(to_path(flags.bundle));
        if (fs::exists(fs::symlink_status(bundle)))
            throw std::runtime_error(flags.bundle + " is already there. Name a new file");
        if (!fs::is_directory(bundle.parent_path()))
            throw std::runtime_error("there is no folder " + path_text(bundle.parent_path()));
    }
    const Json report = Json::parse(run_doctor(flags.model.path, flags.model.joined(), flags.logs));
    std::cout << (flags.json ? to_text(report, 2) + '\n' : as_text(report)) << std::flush;
    if (!flags.bundle.empty()) write_bundle(flags.bundle, report);
    return report["verdict"] == "fail" ? some_failed : all_ran;
}

}  // namespace

Action declare_doctor(CLI::App& command) {
    command.description("Prove that inference works on this PC, or name what is wrong");
    const auto flags = std::make_shared<DoctorFlags>();
    add_model_flags(command, flags->model, SCONCE_LOG_ERROR);  // its report has the warnings
    command.get_option("MODEL")->required(false);
    command.add_option("--logs", flags->logs, "The folder that your program logs to")->type_name("DIR");
    command.add_option("--bundle", flags->bundle, "Also pack the report and the logs, but no image or model")
        ->type_name("FILE.zip");
    command.add_flag("--json", flags->json, "Print JSON");
    return [flags] { return doctor(*flags); };
}

}  // namespace sconce::cli
