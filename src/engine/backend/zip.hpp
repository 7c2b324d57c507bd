// ZIP archives in memory. Reading checks their checksums, which LibTorch does not.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct zip;

namespace sconce {

/// Copies share one reader, so only one thread at a time may use them.
class ZipArchive {
public:
    struct Record {
        std::string_view name;
        std::uint64_t size, index;

        /// Without the folder that holds everything, which PyTorch names after the file as it was saved.
        std::string_view path() const { return name.substr(name.find('/') + 1); }
    };

    /// It has no records unless `bytes` are a whole archive. They must outlive it. `name` is for messages.
    ZipArchive(std::string_view bytes, std::string name);

    const std::string& name() const { return name_; }
    const std::vector<Record>& records() const { return records_; }

    /// The first with that path, or null.
    const Record* find(std::string_view path) const;

    /// Fails unless every record has its checksum, and together they fit a model's limit.
    void check() const;

    /// Gives the content to `take`, piece by piece. Fails if it is damaged.
    void unpack(const Record& record, const std::function<void(std::string_view)>& take) const;

    /// Fails if it is larger than `limit`.
    std::string read(const Record& record, std::uint64_t limit) const;

    /// Nothing if that record is absent or empty.
    std::optional<std::string> read(std::string_view path, std::uint64_t limit) const;

private:
    std::string name_;
    std::shared_ptr<zip> zip_;
    std::vector<Record> records_;
};

/// An archive with those files in one folder, not compressed and with no time of day.
std::string pack_zip(const std::string& folder, const std::map<std::string, std::string_view>& files);

}  // namespace sconce
