#include "base/error.hpp"

#include <new>
#include <system_error>

#include "base/immortal.hpp"
#include "base/make_error.hpp"

namespace sconce {
namespace {

struct OutOfMemory {
    Error error{SCONCE_ERROR_OUT_OF_MEMORY, "the process is out of memory"};
};

[[maybe_unused]] const Error& made_at_load = out_of_memory();

}  // namespace

const Error& out_of_memory() noexcept { return immortal<OutOfMemory>().error; }

Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return out_of_memory();
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::resource_unavailable_try_again || error.code() == std::errc::not_enough_memory)
            return make_error(SCONCE_ERROR_OUT_OF_MEMORY, "the process is out of memory or threads: ", error.what());
        return make_error(SCONCE_ERROR_INTERNAL, error.what());
    } catch (const std::exception& error) {
        return make_error(SCONCE_ERROR_INTERNAL, error.what());
    } catch (...) {
        return make_error(SCONCE_ERROR_INTERNAL, "an exception of unknown type");
    }
}

const char* status_name(sconce_status status) {
    static constexpr std::array names{"ok",
                                      "argument",
                                      "handle",
                                      "option",
                                      "frame",
                                      "file",
                                      "image",
                                      "model",
                                      "recipe",
                                      "device",
                                      "device_lost",
                                      "out_of_memory",
                                      "inference",
                                      "not_computed",
                                      "buffer_too_small",
                                      "queue_full",
                                      "dropped",
                                      "expired",
                                      "cancelled",
                                      "timeout",
                                      "engine",
                                      "unsupported",
                                      "internal",
                                      "self_check",
                                      "worker_crashed",
                                      "worker_killed",
                                      "worker_hung",
                                      "unavailable"};
    static_assert(names.size() == SCONCE_ERROR_UNAVAILABLE + 1);
    const auto index = static_cast<std::size_t>(status);
    return index < names.size() ? names[index] : "unknown";
}

void check_status(sconce_status status) {
    if (status < SCONCE_OK || status > SCONCE_ERROR_UNAVAILABLE) fail(SCONCE_ERROR_INTERNAL, status, " is no status");
}

}  // namespace sconce
