// The frames that rules were written for.
#pragma once

#include <sconce/sconce.h>

#include <optional>
#include <string>
#include <vector>

namespace sconce::line {

class Entry;
struct Inspected;

class ExpectedFrame {
public:
    explicit ExpectedFrame(const Entry& entry);

    /// Empty if the frame is such a one. Only a web's width and format count.
    std::string mismatch(const Inspected& frame) const;

    /// Whether it vouches for the size of the part of this frame that was inspected.
    bool states_size_of(const Inspected& frame) const;

private:
    std::optional<std::uint32_t> width_, height_;
    std::vector<std::uint32_t> formats_;  ///< Empty: any.
    std::optional<sconce_rect> roi_;      ///< The region of interest must hold all of it.
};

}  // namespace sconce::line
