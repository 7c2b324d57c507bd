#include "aotinductor/contents.hpp"

#include <algorithm>
#include <cerrno>
#include <set>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

using Json = nlohmann::json;
using Record = ZipArchive::Record;

constexpr std::string_view models_folder = "data/aotinductor/";
constexpr std::uint64_t max_source_bytes = 256'000'000;

constexpr const char* how_to_compile =
    "Compile it with sconce-export --out NAME.pt2, or with torch._inductor.aoti_compile_and_package";

std::string_view file_name(const Record& record) { return record.name.substr(record.name.rfind('/') + 1); }

/// The package lies at the archive's top or in one folder.
std::size_t models_at(const Record& record) {
    if (record.name.starts_with(models_folder)) return 0;
    const std::size_t below = record.name.find('/') + 1;
    return record.name.substr(below).starts_with(models_folder) ? below : std::string_view::npos;
}

void write(const ZipArchive& archive, const Record& record, const std::filesystem::path& path) {
    os::File file = os::open_file(path, true);
    bool whole = file != nullptr;
    archive.unpack(record, [&](std::string_view piece) {
        whole = whole && std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size();
    });
    if (whole && std::fclose(file.release()) == 0) return;
    const std::string cause = std::generic_category().message(errno);
    fail(SCONCE_ERROR_FILE, "cannot unpack ", size_text(record.size), " of compiled code into ",
         os::to_utf8(path.parent_path().parent_path()), ": ", cause,
         ". Make room there, or set TMPDIR (TMP on Windows)");
}

}  // namespace

bool is_package(const ZipArchive& archive) {
    return std::ranges::any_of(archive.records(), [](const Record& record) {
        return models_at(record) != std::string_view::npos || file_name(record) == "serialized_exported_program.json" ||
               record.path() == "archive_format";
    });
}

PackageContents::PackageContents(ZipArchive archive) : archive_(std::move(archive)) {
    archive_.check();
    folder_ = choose_model();
    root_ = folder_.substr(0, folder_.rfind(models_folder));
    for (const char* end : {".so", ".pyd", ".dll"}) {
        if (const Record* library = find(end)) library_ = file_name(*library);
    }
    if (library_.empty()) {
        fail(SCONCE_ERROR_MODEL, name(), " holds C++ source but no compiled library, as package_cpp_only leaves it. ",
             how_to_compile);
    }
    if (const Record* metadata = find("_metadata.json")) {
        const Json notes = Json::parse(archive_.read(*metadata, max_recipe_bytes), nullptr, false);
        for (const auto& [key, value] : notes.items()) {
            if (value.is_string()) notes_[key] = value.get<std::string>();
        }
    }
}

std::string PackageContents::choose_model() const {
    std::set<std::string_view> folders;
    for (const Record& record : archive_.records()) {
        const std::size_t at = models_at(record);
        const std::size_t end = at == std::string_view::npos ? at : record.name.find('/', at + models_folder.size());
        if (end != std::string_view::npos) folders.insert(record.name.substr(0, end + 1));
    }
    if (folders.empty()) {
        fail(SCONCE_ERROR_MODEL, name(), " is a program from torch.export.save, which holds no compiled code. ",
             how_to_compile);
    }
    std::vector<std::string_view> names;
    for (std::string_view folder : folders) {
        if (folders.size() == 1 || folder.ends_with("/model/")) return std::string(folder);
        folder.remove_suffix(1);
        names.push_back(folder.substr(folder.rfind('/') + 1));
    }
    fail(SCONCE_ERROR_MODEL, name(), " holds the models ", join(names),
         ". Package one alone, or give the one to run the name \"model\"");
}

const Record* PackageContents::find(std::string_view end) const {
    const auto found = std::ranges::find_if(archive_.records(), [&](const Record& record) {
        return record.name.starts_with(folder_) && record.name.ends_with(end);
    });
    return found == archive_.records().end() ? nullptr : &*found;
}

std::string PackageContents::note(const std::string& key) const {
    const auto found = notes_.find(key);
    return found == notes_.end() ? "" : found->second;
}

std::string PackageContents::source() const {
    const Record* record = find(library_.substr(0, library_.rfind('.')) + ".cpp");
    if (record == nullptr) record = find("wrapper.cpp");
    return record == nullptr ? "" : archive_.read(*record, max_source_bytes);
}

std::vector<std::string> PackageContents::operators() const {
    const Record* record = find(library_.substr(0, library_.rfind('.')) + ".json");
    if (record == nullptr) return {};
    std::set<std::string> targets;
    try {
        const Json list = Json::parse(archive_.read(*record, max_source_bytes));
        for (const Json& entry : list.at("nodes")) targets.insert(entry.at("node").at("target").get<std::string>());
    } catch (const Json::exception&) {
        fail(SCONCE_ERROR_MODEL, name(), " has a list of operators that cannot be read. Compile it again");
    }
    return {targets.begin(), targets.end()};
}

bool PackageContents::is_for_windows() const {
    std::string start;
    archive_.unpack(*find(library_), [&](std::string_view piece) { start += piece.substr(0, 2 - start.size()); });
    return start == "MZ";
}

std::optional<std::string> PackageContents::extra_file(const std::string& file, std::uint64_t limit) const {
    // PyTorch's loader takes every extra file for text, so the exporter keeps the golden image apart.
    const std::string text = cat(root_, "extra/", file);
    const std::string binary = cat(root_, "attachments/", file);
    for (const Record& record : archive_.records()) {
        if ((record.name == text || record.name == binary) && record.size > 0) return archive_.read(record, limit);
    }
    return std::nullopt;
}

std::filesystem::path PackageContents::unpack_into(const std::filesystem::path& folder) const {
    const std::string constants = root_ + "data/constants/";
    for (const Record& record : archive_.records()) {
        const std::string_view file = file_name(record);
        const bool wanted = record.name.starts_with(folder_) || record.name.starts_with(constants);
        if (!wanted || file.empty() || file.ends_with(".cpp")) continue;
        if (file.starts_with('.') || file.find_first_of("\\:") != std::string_view::npos)
            fail(SCONCE_ERROR_MODEL, name(), " has a part, ", record.name, ", whose name is not a plain file's");
        write(archive_, record, folder / os::to_path(file));
    }
    return folder / os::to_path(library_);
}

}  // namespace sconce
