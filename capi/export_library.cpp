// The exports that need no model.
#include "base/json.hpp"
#include "boundary.hpp"
#include "log/log.hpp"
#include "os/path.hpp"
#include "transport/transport.hpp"

using namespace sconce;

const char* sconce_last_error(void) { return last_error(); }

const char* sconce_status_name(sconce_status status) { return status_name(status); }

const char* sconce_version(void) { return SCONCE_VERSION; }

uint32_t sconce_abi_version(void) { return SCONCE_ABI_MAJOR << 16 | SCONCE_ABI_MINOR; }

sconce_status sconce_build_info(char* json, uint64_t capacity, uint64_t* needed) {
    return guarded([&] {
        nlohmann::ordered_json info{{"version", SCONCE_VERSION},
                                    {"abi", cat(SCONCE_ABI_MAJOR, '.', SCONCE_ABI_MINOR)},
                                    {"compiler", SCONCE_COMPILER},
                                    {"engine", nullptr},
                                    {"engine_problem", nullptr}};
        try {
            info["engine"] = parse_engine_json(any_connection()->call(message::About{}));
        } catch (const Error& error) {
            info["engine_problem"] = error.what();
        }
        copy_text(json_text(info), json, capacity, needed);
    });
}

sconce_status sconce_release(void* handle) {
    return guarded([&] { handles::release(handle); });
}

sconce_status sconce_log_to_callback(sconce_log_callback callback, void* user, int32_t level) {
    return guarded([&] { log::to_callback(callback, user, level); });
}

sconce_status sconce_log_to_file(const char* path, int32_t level, uint64_t max_bytes, uint32_t old_files) {
    return guarded([&] { log::to_file(path, level, max_bytes, old_files); });
}
