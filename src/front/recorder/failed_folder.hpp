#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "recorder/failed_frame.hpp"

namespace sconce {

/// "2026-03-14T09:26:53.589793Z".
std::string time_text(WallTime time);

/// A folder in which Sconce's own files, from any process, stay within a size. It is for one thread.
class FailedFolder {
public:
    using Pieces = std::span<const std::span<const std::byte>>;

    /// Makes the folder.
    FailedFolder(std::filesystem::path path, std::uint64_t limit);

    std::uint64_t limit() const { return limit_; }

    /// Without an extension. Such names sort by time, and no two are alike.
    static std::string name_for(WallTime time, std::uint64_t tag);

    /// Makes room, and writes NAME.json and then NAME.tif. If it fails, neither is there.
    void add(const std::string& name, Pieces image, const std::string& json);

    /// Sees what others have added or taken away, and goes back within the limit.
    void tidy();

private:
    void make_room(std::uint64_t bytes);

    std::filesystem::path path_;
    std::uint64_t limit_, used_ = 0;
    std::map<std::string, std::uint64_t> sizes_;  ///< By file name, and so the oldest first.
    bool is_listed_ = false;
};

}  // namespace sconce
