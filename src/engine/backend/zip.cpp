#include "backend/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

std::uint64_t number_at(std::string_view bytes, std::size_t at, std::size_t size) {
    std::uint64_t number = 0;
    bytes.copy(reinterpret_cast<char*>(&number), size, std::min(at, bytes.size()));
    return number;
}

/// A copy of the archive from its directory on, in which no name claims to be UTF-8. PyTorch claims that of any name
/// that the file was saved under, and libzip refuses a whole archive for one that is not.
std::string directory_with_raw_names(std::string_view bytes) {
    constexpr std::string_view entry = "PK\x01\x02";
    constexpr std::size_t entry_size = 46;
    const std::string_view tail = bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), 1 << 17));
    const std::size_t end = tail.rfind("PK\x05\x06");
    if (end == std::string_view::npos) return "";
    std::uint64_t start = number_at(tail, end + 16, 4);
    if (start == UINT32_MAX) start = number_at(tail, end - 28, 8);  // the last field of ZIP64's own end record
    if (start > bytes.size() || !bytes.substr(start).starts_with(entry)) return "";
    std::string directory(bytes.substr(start));
    for (std::size_t at = 0; at + entry_size <= directory.size() && directory.compare(at, entry.size(), entry) == 0;) {
        directory[at + 9] = static_cast<char>(directory[at + 9] & ~8);
        at += entry_size + number_at(directory, at + 28, 2) + number_at(directory, at + 30, 2) +
              number_at(directory, at + 32, 2);
    }
    return directory;
}

}  // namespace

ZipArchive::ZipArchive(std::string_view bytes, std::string name) : name_(std::move(name)) {
    if (!bytes.starts_with("PK\x03\x04")) return;
    const auto directory = std::make_shared<std::string>(directory_with_raw_names(bytes));
    if (directory->empty()) return;
    const auto fragment = [](std::string_view part) {
        return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(part.data())), part.size()};
    };
    const std::array fragments{fragment(bytes.substr(0, bytes.size() - directory->size())), fragment(*directory)};
    Source source(zip_source_buffer_fragment_create(fragments.data(), fragments.size(), 0, nullptr), zip_source_free);
    if (source == nullptr) throw std::bad_alloc();
    zip_t* opened = zip_open_from_source(source.get(), ZIP_RDONLY, nullptr);
    if (opened == nullptr) return;
    std::ignore = source.release();
    zip_.reset(opened, [directory](zip_t* archive) { zip_discard(archive); });
    zip_stat_t entry;
    while (zip_stat_index(opened, records_.size(), ZIP_FL_ENC_RAW, &entry) == 0)
        records_.push_back({entry.name, entry.size, entry.index});
}

const ZipArchive::Record* ZipArchive::find(std::string_view path) const {
    const auto found = std::ranges::find(records_, path, &Record::path);
    return found == records_.end() ? nullptr : &*found;
}

void ZipArchive::check() const {
    std::uint64_t room = max_model_bytes;
    for (const Record& record : records_) {
        if (record.size > room)
            fail(SCONCE_ERROR_MODEL, name_, " would unpack to more than the limit of ", size_text(max_model_bytes));
        room -= record.size;
    }
    // Damaged weights would give wrong answers, and damaged code can crash.
    for (const Record& record : records_) unpack(record, [](std::string_view /*piece*/) {});
}

void ZipArchive::unpack(const Record& record, const std::function<void(std::string_view)>& take) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(zip_.get(), record.index, 0),
                                                                  zip_fclose);
    std::vector<char> piece(1 << 16);
    std::uint64_t size = 0;
    zip_int64_t count = -1;
    while (file && size <= record.size && (count = zip_fread(file.get(), piece.data(), piece.size())) > 0) {
        size += static_cast<std::uint64_t>(count);
        take({piece.data(), static_cast<std::size_t>(count)});
    }
    if (count != 0 || size != record.size)
        fail(SCONCE_ERROR_MODEL, name_, " is damaged: its part ", record.name, " fails its checksum. Copy it again");
}

std::string ZipArchive::read(const Record& record, std::uint64_t limit) const {
    if (record.size > limit) {
        fail(SCONCE_ERROR_MODEL, name_, " has a part, ", record.path(), ", of ", size_text(record.size),
             ", above the limit of ", size_text(limit));
    }
    std::string content;
    unpack(record, [&](std::string_view piece) { content += piece; });
    return content;
}

std::optional<std::string> ZipArchive::read(std::string_view path, std::uint64_t limit) const {
    const Record* record = find(path);
    return record != nullptr && record->size > 0 ? std::optional(read(*record, limit)) : std::nullopt;
}

std::string pack_zip(const std::string& folder, const std::map<std::string, std::string_view>& files) {
    // In memory, only memory can be lacking.
    const auto need = [](bool done) {
        if (!done) throw std::bad_alloc();
    };
    const Source target(zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    need(target != nullptr);
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open_from_source(target.get(), ZIP_TRUNCATE, nullptr),
                                                           zip_discard);
    need(archive != nullptr);
    zip_source_keep(target.get());
    for (const auto& [path, content] : files) {
        Source source(zip_source_buffer_create(content.data(), content.size(), 0, nullptr), zip_source_free);
        const zip_int64_t index =
            zip_file_add(archive.get(), cat(folder, '/', path).c_str(), source.get(), ZIP_FL_ENC_UTF_8);
        need(index >= 0);
        std::ignore = source.release();
        constexpr zip_uint16_t first_day = 1 << 5 | 1;  // of January 1980
        zip_set_file_compression(archive.get(), static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
        zip_file_set_dostime(archive.get(), static_cast<zip_uint64_t>(index), 0, first_day, 0);
    }
    need(zip_close(archive.get()) == 0);
    std::ignore = archive.release();

    zip_stat_t written;
    need(zip_source_stat(target.get(), &written) == 0 && zip_source_open(target.get()) == 0);
    std::string bytes(written.size, '\0');
    need(zip_source_read(target.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    return bytes;
}

}  // namespace sconce
