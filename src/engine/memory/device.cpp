#include "memory/device.hpp"

#include <cstdlib>

#include "base/error.hpp"

namespace sconce {
namespace {

thread_local Stream* thread_stream = nullptr;

}  // namespace

Stream::Stream() { thread_stream = this; }

Stream::~Stream() {
    if (thread_stream == this) thread_stream = nullptr;
}

bool Stream::exists() { return thread_stream != nullptr; }

Stream& Stream::current() {
    if (!exists()) fail(SCONCE_ERROR_INTERNAL, "this thread has no stream");
    return *thread_stream;
}

std::string Device::name() const { return is_cpu() ? "cpu" : cat("cuda:", index()); }

std::string out_of_memory_text(Device& device) {
    const PoolUsage pool = device.usage().pool;
    if (pool.limit == 0) {
        return cat(device.name(), " is out of memory, with ", size_text(pool.in_use),
                   " in use by Sconce. Use a smaller frame, region or batch");
    }
    return cat("this needs more than memory_limit=", size_text(pool.limit), " on ", device.name(),
               ". Raise the limit, or use a smaller frame, region or batch");
}

bool checking_memory() {
    static const bool checking = [] {
        const char* value = std::getenv("SCONCE_CHECK_MEMORY");
        return value != nullptr && std::string_view(value) == "1";
    }();
    return checking;
}

}  // namespace sconce
