// Whole files. Errors name the path and the system's reason.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace sconce::os {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Null on failure, with errno set. Child processes do not inherit it.
File open_file(const std::filesystem::path& path, bool write);

/// Reads a regular file of at most `limit` bytes into the memory that `reserve` gives for its size.
void read_file(const std::filesystem::path& path, std::uint64_t limit,
               const std::function<std::byte*(std::size_t)>& reserve);

/// Reads a regular file of any size.
void read_in_pieces(const std::filesystem::path& path, const std::function<void(std::span<const std::byte>)>& take);

std::string read_text(const std::filesystem::path& path, std::uint64_t limit);

/// Gives the name of each entry. A folder that cannot be read has none.
void list_folder(const std::filesystem::path& folder, const std::function<void(const std::filesystem::path&)>& take);

/// Until this, a power cut may take the newest names in that folder back.
void flush_folder(const std::filesystem::path& folder);

/// Appears under its name at commit(), or stays as it was, even after a power cut.
class AtomicFile {
public:
    /// Until then its bytes are at `partial`, by default ".sconce-N.partial" beside it.
    explicit AtomicFile(std::filesystem::path path, std::filesystem::path partial = {});
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    void commit();

private:
    std::filesystem::path path_, partial_;
    File file_{nullptr, std::fclose};
};

/// An AtomicFile in one call.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);

/// The same from several pieces. Until it is whole, the file is at `partial`.
void write_file(const std::filesystem::path& path, std::span<const std::span<const std::byte>> pieces,
                const std::filesystem::path& partial);

}  // namespace sconce::os
