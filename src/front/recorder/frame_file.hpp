// A TIFF file that any viewer shows, and that gives Sconce the very frame back. docs/rules.md has the layout.
#pragma once

#include <optional>

#include "recorder/held_frame.hpp"

namespace sconce::line {

class FrameFile {
public:
    explicit FrameFile(const HeldFrame& frame);

    /// The size of the file that a frame would make.
    static std::uint64_t size_for(const Frame& whole);

    /// The file's bytes, one piece after another.
    std::array<std::span<const std::byte>, 3> pieces() const;

private:
    HeldFrame frame_;
    std::string head_;
    std::vector<std::byte> view_;  ///< Empty where the pixels are their own view.
};

/// A frame whose planes all lie in `pixels`.
struct SavedFrame {
    sconce_frame frame;
    Slice pixels;
};

/// Empty for any other kind of file. The pixels are copied into a buffer of `operation`.
std::optional<SavedFrame> read_frame_file(std::span<const std::byte> file, Operation& operation);

}  // namespace sconce::line
