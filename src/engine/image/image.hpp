// Reading image files.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/frame.hpp"

namespace sconce {

/// Tells the format from the content. The file's bytes must outlive it.
class ImageReader {
public:
    /// `flags` are those of sconce_decode_file.
    ImageReader(std::span<const std::byte> file, std::uint32_t flags);

    std::uint32_t count() const { return count_; }

    /// Gives Mono8, Mono16, Mono32f, BGR8, BGR16 or RGB32f. The pixels live as long as `owner`.
    Frame decode(std::uint32_t index, std::shared_ptr<void>& owner) const { return decode_(index, owner); }

private:
    std::uint32_t count_ = 0;
    std::function<Frame(std::uint32_t, std::shared_ptr<void>&)> decode_;
};

/// Fails for a file of several frames.
Frame decode_image(std::span<const std::byte> file, std::uint32_t flags, std::shared_ptr<void>& owner);

std::string opencv_version();

}  // namespace sconce
