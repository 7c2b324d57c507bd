#include "protocol/engine_library.hpp"

#include "os/installation.hpp"
#include "os/library.hpp"
#include "os/path.hpp"
#include "os/process.hpp"

namespace sconce::os {
namespace {

namespace fs = std::filesystem;

/// One that has lost a file is still the one to use, so that the loss is reported and no other version stands in.
bool is_engine_folder(const fs::path& folder) {
    std::error_code ignored;
    return fs::exists(folder / engine_file(), ignored) || fs::exists(folder / worker_file(), ignored) ||
           fs::exists(manifest_folder(folder), ignored);
}

}  // namespace

fs::path engine_file() { return library_file("sconce_engine"); }

fs::path worker_file() { return program_file("sconce-worker"); }

fs::path manifest_folder(const fs::path& engine_folder) {
    return engine_folder.parent_path() / "share" / "sconce" / "manifests";
}

fs::path find_engine_folder() {
    std::vector<std::string> tried;
    const auto holds_it = [&](const fs::path& folder) {
        tried.push_back(to_utf8(folder / engine_file()));
        return is_engine_folder(folder);
    };
    for (const fs::path& folder : engine_folders_near(own_folder())) {
        if (holds_it(folder)) return folder;
    }
    const std::string home = environment("SCONCE_HOME");
    if (!home.empty() && !to_path(home).is_absolute())
        fail(SCONCE_ERROR_ENGINE, "SCONCE_HOME is \"", home, "\", but must be a full path");
    const fs::path root = home.empty() ? recorded_root() : to_path(home).lexically_normal();
    if (!root.empty() && holds_it(engine_folder_under(root))) return engine_folder_under(root);
    fail(SCONCE_ERROR_ENGINE, "the engine is not at ", join(tried, ", nor at "), ". ",
         home.empty() ? "Install Sconce's runtime, or set" : "Set", " SCONCE_HOME to the folder of an installation");
}

SconcePort load_engine(const fs::path& folder, SconcePort front) {
    for (const fs::path& part : parts_loaded_by_name(folder)) {
        try {
            load_library(part, SCONCE_ERROR_ENGINE);
        } catch (const Error&) {
            // The CPU needs none of them, and the doctor names what each one lacks.
        }
    }
    const fs::path library = folder / engine_file();
    const SconcePort engine =
        reinterpret_cast<SconceEngineConnect>(load_function(library, link_entry))(link_version, front);
    if (engine == nullptr)
        fail(SCONCE_ERROR_ENGINE, to_utf8(library),
             " belongs to another version of Sconce. Install both from one package");
    return engine;
}

}  // namespace sconce::os
