// Reads a ZIP archive in memory, and checks its checksums, which LibTorch does not.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sconce {

struct ZipRecord {
    std::string_view name, stored;
    std::uint64_t size;
    bool deflated;
    std::uint32_t crc;
};

/// As the central directory lists them, or nothing if the archive is not whole. They point into `bytes`.
std::optional<std::vector<ZipRecord>> zip_records(std::string_view bytes);

/// Fails unless every record has its checksum, and together they fit a model's limit. `name` is the archive's.
void check_records(const std::vector<ZipRecord>& records, const std::string& name);

/// Gives the content to `take`, piece by piece. Returns whether it had the record's size and checksum.
bool unpack(const ZipRecord& record, const std::function<void(std::string_view)>& take);

/// Fails if it is larger than `limit`.
std::string read_record(const ZipRecord& record, std::uint64_t limit, const std::string& name);

}  // namespace sconce
