// Which item lies in which, among those that one network found in one image.
#pragma once

#include <span>
#include <unordered_map>

#include "protocol/result_block.hpp"

namespace sconce::rules {

/// Maps each child to the parent whose smallest rotated box holds its centroid, and the nearest if several do. A child
/// that lies in none is left out. Both are places in `items`.
std::unordered_map<std::int32_t, std::int32_t> find_parents(const std::vector<Item>& items,
                                                            std::span<const std::int32_t> parents,
                                                            std::span<const std::int32_t> children);

}  // namespace sconce::rules
