// Answers the messages about image files and overlays.
#pragma once

#include "protocol/image_messages.hpp"

namespace sconce {

inline bool is_for_images(message::Kind kind) {
    return kind >= message::Kind::count_frames && kind <= message::Kind::draw_overlay;
}

std::string serve_images(std::string_view bytes);

}  // namespace sconce
