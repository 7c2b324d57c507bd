#include "inputs/input_manifest.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "console/json.hpp"
#include "files/fingerprint.hpp"
#include "files/paths.hpp"

namespace sconce::cli {
namespace {

bool is_ascii(char letter) { return (letter & 0x80) == 0; }

std::string escaped_unless_utf8(const std::string& part) {
    if (std::all_of(part.begin(), part.end(), is_ascii) || Json::parse(to_text(part)) == part) return part;
    std::string text;
    for (const char letter : part)
        text += is_ascii(letter) ? std::string(1, letter) : '%' + hexadecimal(static_cast<unsigned char>(letter), 2);
    return text;
}

}  // namespace

std::string full_path(const std::string& path) {
    const std::string text = path_text(fs::absolute(to_path(path.empty() ? "." : path)).lexically_normal());
    std::string full;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
        end = std::min(text.find('/', start + 1), text.size());
        full += escaped_unless_utf8(text.substr(start, end - start));
    }
    return full;
}

void CommonRoot::add_folder(const std::string& folder) {
    const std::string full = full_path(folder);
    widen(full.ends_with('/') ? full : full + '/');
}

void CommonRoot::add_file(const std::string& file) { widen(full_path(file)); }

void CommonRoot::widen(const std::string& full) {
    std::string& text = text_ ? *text_ : text_.emplace(full);
    text.erase(std::mismatch(text.begin(), text.end(), full.begin(), full.end()).first, text.end());
    text.resize(text.rfind('/') + 1);
}

std::string name_under(const std::string& root, const std::string& path) {
    const std::string full = full_path(path);
    std::string name = full.size() > root.size() ? full.substr(root.size()) : ".";
    if (root.empty()) {  // a drive or a server becomes a folder
        std::erase(name, ':');
        name.erase(0, name.find_first_not_of('/'));
    }
    return name;
}

Shard Shard::parse(const std::string& text) {
    Shard shard;
    const char* end = text.data() + text.size();
    const auto index = std::from_chars(text.data(), end, shard.index);
    const auto count = *index.ptr == '/' ? std::from_chars(index.ptr + 1, end, shard.count) : std::from_chars_result{};
    if (index.ec != std::errc() || count.ec != std::errc() || count.ptr != end || shard.index >= shard.count) {
        throw std::runtime_error("--shard is \"" + text +
                                 "\", but must be I/N with I counted from 0, such as 0/4 up to 3/4");
    }
    return shard;
}

void InputManifest::restore(const std::string& name, const std::string& file, FileVersion version) {
    taken_.insert(fingerprint(lower_case(name)));
    EarlierRows& done = done_[fingerprint(without_copy_mark(name, file))];
    done = {done.rows + 1, version};
}

bool InputManifest::was_rewritten(const std::string& path) const {
    const auto done = done_.find(fingerprint(name_under(root_, path)));
    if (done == done_.end()) return false;
    const fs::path file = to_path(path);
    if (done->second.last.stamp != 0) return done->second.last.differs_from(file);
    std::error_code error;
    return fs::is_regular_file(file, error) && fs::last_write_time(file, error) > last_written_;
}

bool InputManifest::claims_a_row(const std::string& path, const std::string& stem) {
    const auto done = done_.find(fingerprint(stem));
    if (done == done_.end()) return false;
    if (!keeps_history_) {
        if (--done->second.rows == 0) done_.erase(done);
        return true;
    }
    const std::uint64_t stamp = stamp_of(to_path(path));
    if (was_rewritten(path)) {
        done_.erase(done);
        return false;
    }
    done->second.last = {stamp, 0};  // from here on, any writing counts, as it does for every other watched file
    return true;
}

std::optional<std::string> InputManifest::admit(const std::string& path) {
    const std::string stem = name_under(root_, path);
    // Names that could collide fall into one shard, which then sets them apart as a single run would.
    const std::uint64_t key = fingerprint(lower_case(stem));
    digest_ += key;
    if (key % shard_.count != shard_.index) return std::nullopt;
    if (claims_a_row(path, stem)) return std::nullopt;
    std::string name = stem;
    while (!taken_.insert(fingerprint(lower_case(name))).second)
        name = stem + '~' + std::to_string(++copies_.try_emplace(key, 1).first->second);
    return name;
}

}  // namespace sconce::cli
