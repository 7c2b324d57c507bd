// Errors for code that must not throw, even when memory has run out.
#pragma once

#include "base/error.hpp"

namespace sconce {

/// It is made when the library loads, and copying it takes no memory.
const Error& out_of_memory() noexcept;

/// The error that fail() would throw, or out_of_memory() if there is no room for its text.
template <class... Parts>
Error make_error(sconce_status status, const Parts&... parts) noexcept try {
    return {status, cat(parts...)};
} catch (...) {
    return out_of_memory();
}

}  // namespace sconce
