// The frames that rules were written for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/frame_block.hpp"

namespace sconce {
class JsonField;
}

namespace sconce::rules {

class ExpectedFrame {
public:
    explicit ExpectedFrame(const JsonField& field);

    /// Empty if the frame is such a one. Only a web's width and format count.
    std::string mismatch(const FrameBlock& frame, bool is_web) const;

    /// Whether it vouches for the size of the part of this frame that was inspected.
    bool states_size_of(const FrameBlock& frame) const;

private:
    std::optional<std::uint32_t> width_, height_;
    std::vector<std::uint32_t> formats_;  ///< Empty: any.
    std::optional<sconce_rect> roi_;      ///< The region of interest must hold all of it.
};

}  // namespace sconce::rules
