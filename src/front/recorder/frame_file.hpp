// A TIFF file that any viewer shows, and that gives Sconce the very frame back. docs/rules.md has the layout.
#pragma once

#include <optional>
#include <vector>

#include "recorder/failed_frame.hpp"

namespace sconce {

class FrameFile {
public:
    /// `failed` must have its own pixels, and outlive this.
    explicit FrameFile(const FailedFrame& failed);

    /// The size of the file that a frame would make.
    static std::uint64_t size_for(const FailedFrame& failed);

    /// The file's bytes, one piece after another.
    std::vector<std::span<const std::byte>> pieces() const;

private:
    std::string head_;
    std::vector<std::byte> view_;  ///< Empty where the pixels are their own view.
    std::span<const std::byte> rest_;
    std::vector<FrameFile> reference_;  ///< None or one, whose bytes follow.
};

/// Empty for any other kind of file. All that the frame points to is copied into one buffer of `operation`.
std::optional<sconce_frame> read_frame_file(std::span<const std::byte> file, Operation& operation);

}  // namespace sconce
