// The front library's functions.
#pragma once

#include <memory>
#include <type_traits>

#include "base/error.hpp"

namespace sconce::flat {

// clang-format off
#define SCONCE_FLAT_IMPORTS(EACH)                                                                                   \
    EACH(last_error) EACH(release) EACH(open) EACH(swap_product) EACH(set_rules) EACH(get_rules) EACH(describe)     \
    EACH(run) EACH(run_encoded) EACH(web_open) EACH(web_push) EACH(web_flush) EACH(result_get_info)                 \
    EACH(result_count) EACH(result_item) EACH(result_shape) EACH(result_copy_contour) EACH(result_verdict)          \
    EACH(result_reason) EACH(result_json) EACH(result_mask) EACH(result_stage_mask) EACH(result_box_mask)           \
    EACH(result_anomaly_score) EACH(result_heat_map) EACH(result_tensor) EACH(result_measures)                  \
    EACH(result_rotated_box) EACH(result_copy_keypoints) EACH(result_probabilities) EACH(result_overlay)            \
    EACH(decode_file)
// clang-format on

struct Front {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name that is declared
#define SCONCE_FLAT_MEMBER(name) std::add_pointer_t<decltype(sconce_##name)> name;
    SCONCE_FLAT_IMPORTS(SCONCE_FLAT_MEMBER)
#undef SCONCE_FLAT_MEMBER
};

/// Throws if the library cannot be loaded, and tries again at the next call.
const Front& front();

inline void check(sconce_status status) {
    if (status != SCONCE_OK) fail(status, front().last_error());
}

/// Calls `function` with the arguments and then a struct of the C API, which it returns.
template <class T, class Function, class... Arguments>
T fetch(Function function, Arguments... arguments) {
    T value{sizeof(T)};
    check(function(arguments..., &value));
    return value;
}

/// A handle of sconce.h, which lives until the last call that uses it has returned.
template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls `function` with the arguments and then the place for a new handle.
template <class Handle, class Function, class... Arguments>
Shared<Handle> make(Function function, Arguments... arguments) {
    Handle handle = nullptr;
    check(function(arguments..., &handle));
    return {handle, front().release};
}

}  // namespace sconce::flat
