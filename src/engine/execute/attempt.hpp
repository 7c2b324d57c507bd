#pragma once

#include "base/error.hpp"
#include "memory/device.hpp"

namespace sconce {

/// Runs `work`, and returns why it failed or what it says is wrong. Errors that no fallback cures are thrown on.
template <class Work>
std::string attempt(Device& device, const Work& work) {
    try {
        return work();
    } catch (...) {
        const Error error = current_error();
        if (error.status() == SCONCE_ERROR_OUT_OF_MEMORY || device.is_lost()) throw;
        return error.what();
    }
}

}  // namespace sconce
