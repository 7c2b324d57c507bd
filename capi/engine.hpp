#pragma once

#include "base/link.hpp"

namespace sconce::engine {

/// Loads the engine from beside this library on first use. It is never unloaded, as LibTorch does not survive that.
SconcePort connection();

template <class M>
typename M::Reply call(const M& message) {
    return send(connection(), message);
}

}  // namespace sconce::engine
