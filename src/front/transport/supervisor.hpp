#pragma once

#include "transport/transport.hpp"

namespace sconce {

/// An engine in sconce-worker, which is started when it is needed and again when it ends. The last owner ends it.
std::shared_ptr<Transport> start_worker();

/// The pause before the next start, after that many workers in a row have ended without giving a result.
Milliseconds back_off(int deaths);

}  // namespace sconce
