#include "backend/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;

}  // namespace

ZipArchive::ZipArchive(std::string_view bytes, std::string name) : name_(std::move(name)) {
    if (!bytes.starts_with("PK\x03\x04")) return;
    Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
    if (source == nullptr) throw std::bad_alloc();
    zip_t* opened = zip_open_from_source(source.get(), ZIP_RDONLY, nullptr);
    if (opened == nullptr) return;
    std::ignore = source.release();
    zip_.reset(opened, zip_discard);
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
