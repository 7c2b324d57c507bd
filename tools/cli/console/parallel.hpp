#pragma once

#include <cstddef>
#include <functional>

namespace sconce::cli {

/// Calls `work` with each index below `count` on several threads, behind a progress bar. If calls throw, it stops and
/// throws what the lowest index did.
void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace sconce::cli
