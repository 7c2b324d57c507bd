// Files that hold several frames, as DICOM and TIFF can.
#pragma once

#include <sconce/sconce.hpp>

#include "console/json.hpp"
#include "files/paths.hpp"

namespace sconce::cli {

struct FrameIndex {
    std::uint32_t index = 0, count = 1;

    static FrameIndex of_row(const Json& row);

    /// What follows the file's name in the row's: "#3", or nothing for a file's only frame.
    std::string mark() const { return count > 1 ? '#' + std::to_string(index) : ""; }
};

/// A row's name without that mark.
std::string name_of_file(const Json& row);

/// The first 132 bytes, padded. Those of anything but a regular file are all padding.
std::string start_of(const fs::path& file);
bool starts_as_dicom(std::string_view start);
bool may_hold_frames(const fs::path& file);

/// 1 for a file that does not open, whose decoding then says why.
std::uint32_t count_frames(const fs::path& file);

/// A file of one frame serves for every frame. Any other must have as many as `frame` says.
Picture decode_frame(const fs::path& file, FrameIndex frame, std::uint32_t flags = 0);

}  // namespace sconce::cli
