// The parts of a package. LibTorch's own loader is not used: it reads no checksum, keeps its unpacked copy for as long
// as the model is open, and starts a compiler if it finds no library.
#pragma once

#include <filesystem>
#include <map>

#include "backend/zip.hpp"

namespace sconce {

/// Also true of an exported program that was never compiled, which PackageContents then explains.
bool is_package(const ZipArchive& archive);

class PackageContents {
public:
    /// Fails unless the records are undamaged, and hold one compiled model.
    explicit PackageContents(ZipArchive archive);

    const std::string& name() const { return archive_.name(); }

    /// What the compiler noted, such as AOTI_DEVICE_KEY. Empty if it did not.
    std::string note(const std::string& key) const;

    /// The C++ that the library was compiled from, less its kernels.
    std::string source() const;

    /// Those that it calls through LibTorch's dispatcher, as "acme::warp.default".
    std::vector<std::string> operators() const;

    bool is_for_windows() const;

    /// Whether the model has a file whose name ends so.
    bool holds(std::string_view end) const { return find(end) != nullptr; }

    /// Fails if it is larger than `limit`.
    std::optional<std::string> extra_file(const std::string& file, std::uint64_t limit) const;

    /// Writes the files that running it needs, and returns the library's path.
    std::filesystem::path unpack_into(const std::filesystem::path& folder) const;

private:
    const ZipArchive::Record* find(std::string_view end) const;
    std::string choose_model() const;

    ZipArchive archive_;
    std::string root_;    ///< The folder that holds everything, named after the file as it was saved.
    std::string folder_;  ///< The model's, with its final slash.
    std::string library_;
    std::map<std::string, std::string> notes_;
};

}  // namespace sconce
