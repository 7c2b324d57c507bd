// Reading image files.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/frame.hpp"

namespace sconce {

/// Tells the format from the content, and gives Mono8, Mono16, Mono32f, BGR8, BGR16 or RGB32f. `flags` are those of
/// sconce_decode_file. The pixels live as long as `owner`.
Frame decode_image(std::span<const std::byte> file, std::uint32_t flags, std::shared_ptr<void>& owner);

std::string opencv_version();

}  // namespace sconce
