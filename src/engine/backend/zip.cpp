#include "backend/zip.hpp"

#include <zip.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {

ZipArchive::ZipArchive(std::string_view bytes, std::string name) : name_(std::move(name)) {
    if (!bytes.starts_with("PK\x03\x04")) return;
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    if (source == nullptr) throw std::bad_alloc();
    zip_t* opened = zip_open_from_source(source, ZIP_RDONLY, nullptr);
    if (opened == nullptr) {
        zip_source_free(source);
        return;
    }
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

}  // namespace sconce
