#include "doctor/files.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "base/sha256.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "os/process.hpp"
#include "protocol/engine_library.hpp"

namespace sconce::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_digits = 64;
constexpr std::uint64_t longest_list = 16'000'000;

/// Sets one of the two.
void hash_file(const fs::path& path, std::string& digits, std::string& unreadable) {
    try {
        Sha256 hash;
        os::read_in_pieces(path, [&](std::span<const std::byte> piece) { hash.add(piece); });
        digits = hash.digits();
    } catch (const Error& error) {
        unreadable = error.what();
    }
}

/// The lines of a file in sha256sum's format, each as its hash and the name that may follow. PowerShell writes such a
/// file in capitals, and in UTF-16 or with a BOM.
std::vector<std::pair<std::string, std::string>> read_hashes(const fs::path& path) {
    std::string text = os::read_text(path, longest_list);
    std::erase(text, '\0');
    std::string_view rest = text;
    rest.remove_prefix(std::min(rest.find_first_not_of("\xEF\xBB\xBF\xFF\xFE"), rest.size()));
    std::vector<std::pair<std::string, std::string>> lines;
    for (int number = 1; !rest.empty(); ++number) {
        const std::size_t end = std::min(rest.find('\n'), rest.size());
        const std::string_view line = trim(rest.substr(0, end));
        rest.remove_prefix(std::min(end + 1, rest.size()));
        if (line.empty()) continue;
        if (std::min(line.find_first_not_of("0123456789abcdefABCDEF"), line.size()) != hash_digits)
            fail(SCONCE_ERROR_FILE, "line ", number, " of ", os::to_utf8(path), " does not start with a SHA-256");
        lines.emplace_back(lower_case(line.substr(0, hash_digits)),
                           line.substr(std::min(hash_digits + 2, line.size())));
    }
    if (lines.empty()) fail(SCONCE_ERROR_FILE, os::to_utf8(path), " is empty");
    return lines;
}

std::string first_few(const std::vector<std::string>& all) {
    const std::size_t shown = all.size() > 8 ? 7 : all.size();
    return join(std::span(all).first(shown), "; ") +
           (shown < all.size() ? cat("; and ", all.size() - shown, " more") : "");
}

}  // namespace

Installation::Installation(const fs::path& engine_folder) {
    if (engine_folder.empty()) return;
    std::error_code ignored;
    has_manifests_ = fs::exists(os::manifest_folder(engine_folder), ignored);
    try {
        if (has_manifests_) read_manifests(engine_folder);
    } catch (const std::exception& error) {
        manifest_problem_ = error.what();
    }
    if (entries_.empty()) entries_ = {{engine_folder / os::engine_file()}, {engine_folder / os::worker_file()}};
    read_entries();
}

void Installation::read_manifests(const fs::path& engine_folder) {
    const fs::path runtime = os::manifest_folder(engine_folder) / "runtime.sha256";
    const auto add = [&](const fs::path& manifest) {
        for (const auto& [hash, name] : read_hashes(manifest))
            entries_.push_back({(engine_folder.parent_path() / os::to_path(name)).make_preferred(), hash});
    };
    add(runtime);
    os::list_folder(runtime.parent_path(), [&](const fs::path& name) {
        if (name.extension() == ".sha256" && name != runtime.filename()) add(runtime.parent_path() / name);
    });
}

// They hold gigabytes.
void Installation::read_entries() {
    std::atomic<std::size_t> next{0};
    std::vector<std::future<void>> readers(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
    for (std::future<void>& reader : readers) {
        reader = std::async(std::launch::async, [&] {
            for (std::size_t i = next++; i < entries_.size(); i = next++)
                hash_file(entries_[i].path, entries_[i].found, entries_[i].unreadable);
        });
    }
    for (std::future<void>& reader : readers) reader.get();
}

Finding Installation::access() const {
    if (entries_.empty()) return skipped("no installation was found");
    std::vector<std::string> problems;
    for (const ListedFile& entry : entries_) {
        if (!entry.unreadable.empty()) problems.push_back(entry.unreadable);
    }
    if (problems.empty()) return passed(cat("none of ", entries_.size(), " files is missing or locked"));
    return {Grade::fail, first_few(problems),
            "Antivirus software quarantines and locks files: look in its history, and have its administrator allow "
            "them. Then install Sconce again"};
}

Finding Installation::hashes() const {
    if (!has_manifests_) return skipped("this is no installed package, so there is no list of hashes");
    if (!manifest_problem_.empty()) return {Grade::fail, manifest_problem_, reinstall};
    std::vector<std::string> changed;
    std::size_t read = 0;
    for (const ListedFile& entry : entries_) {
        if (entry.found.empty()) continue;
        ++read;
        if (entry.found != entry.listed) changed.push_back(os::to_utf8(entry.path));
    }
    if (!changed.empty()) return {Grade::fail, "changed since they were packed: " + first_few(changed), reinstall};
    if (read == entries_.size()) return passed(cat("all ", read, " files have their SHA-256"));
    return {Grade::warn, cat("only ", read, " of ", entries_.size(), " files could be read. Those have their SHA-256"),
            "See file_access"};
}

std::string Installation::listed_hash(const fs::path& file) const {
    for (const ListedFile& entry : entries_) {
        std::error_code ignored;
        if (entry.path.filename() == file.filename() && fs::equivalent(entry.path, file, ignored)) return entry.listed;
    }
    return "";
}

HashedModel::HashedModel(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) hash_file(os::to_path(path_), hash_, unreadable_);
}

Finding HashedModel::access() const {
    if (path_.empty()) return skipped("no model was named");
    if (is_readable()) return passed("this user can read " + path_);
    return {Grade::fail, unreadable_,
            "Check the path, this user's rights, and whether antivirus software holds the file"};
}

Finding HashedModel::hash(const Installation& installation, const std::string& pinned) const {
    if (!is_readable()) return skipped(path_.empty() ? "no model was named" : "the model cannot be read");
    const std::string beside = path_ + ".sha256";
    std::vector<std::pair<std::string, std::string>> known{
        {"its recipe", pinned}, {"the package", installation.listed_hash(os::to_path(path_))}};
    try {
        std::error_code ignored;
        if (fs::exists(os::to_path(beside), ignored))
            known.emplace_back(beside, read_hashes(os::to_path(beside))[0].first);
    } catch (const Error& error) {
        return {Grade::fail, error.what(), "Make that file again with sha256sum, from the original model"};
    }
    std::vector<std::string> agreeing;
    for (const auto& [source, hash] : known) {
        if (hash.empty()) continue;
        if (hash != hash_) {
            return {Grade::fail, cat("its SHA-256 is ", hash_, ", but ", source, " has ", hash),
                    "Copy the model again from where it was made"};
        }
        agreeing.push_back(source);
    }
    if (!agreeing.empty()) return passed(cat("its SHA-256 is ", hash_, ", as in ", join(agreeing, " and ")));
    return skipped(cat("its SHA-256 is ", hash_, ", and nothing says what it should be"),
                   cat("Put the original's in ", beside, ", or under \"sha256\" in a recipe"));
}

Finding log_folder(const fs::path& folder, bool named) {
    if (folder.empty()) return skipped("no log folder was named");
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
        return {named ? Grade::fail : Grade::warn, "there is no folder " + os::to_utf8(folder),
                named ? "Make it, and let this user write there" : "The installer makes it. Or name the one in use"};
    }
    const fs::path trial = folder / cat(".sconce-doctor-", os::process_id());
    try {
        os::write_file(trial, std::vector<std::byte>(4096));
    } catch (const Error& error) {
        return {Grade::fail, error.what(), "Let this user write there, and see that the disk has room"};
    }
    fs::remove(trial, ignored);
    return passed("this user can write in " + os::to_utf8(folder));
}

}  // namespace sconce::doctor
