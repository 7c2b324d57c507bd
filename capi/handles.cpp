#include "handles.hpp"

#include <mutex>
#include <unordered_map>

#include "base/error.hpp"
#include "base/immortal.hpp"

namespace sconce::handles {
namespace {

struct HandleTable {
    std::mutex mutex;
    std::unordered_map<std::uintptr_t, Object> objects;

    // Odd and large, so that neither a real pointer nor a small integer is ever a handle. Numbers come round
    // again only in a 32-bit host, after two billion others.
    std::uintptr_t last = static_cast<std::uintptr_t>(0x5C0'0000'5C00'0001ULL);
};

Object look_up(const void* handle, std::string_view wanted, bool remove) {
    if (handle == nullptr) fail(SCONCE_ERROR_HANDLE, "the ", wanted, " handle is null");
    auto& table = immortal<HandleTable>();
    const std::lock_guard lock(table.mutex);
    const auto entry = table.objects.find(reinterpret_cast<std::uintptr_t>(handle));
    if (entry == table.objects.end())
        fail(SCONCE_ERROR_HANDLE, "the ", wanted, " handle has been released, or never was one");
    return remove ? std::move(table.objects.extract(entry).mapped()) : entry->second;
}

}  // namespace

void* insert(Object object) {
    auto& table = immortal<HandleTable>();
    const std::lock_guard lock(table.mutex);
    do {
        table.last += 2;
    } while (table.objects.contains(table.last));
    table.objects.emplace(table.last, std::move(object));
    return reinterpret_cast<void*>(table.last);
}

std::shared_ptr<void> find(const void* handle, std::string_view kind) {
    Object found = look_up(handle, kind, false);
    if (found.kind != kind)
        fail(SCONCE_ERROR_HANDLE, "a ", found.kind, " handle was given in place of a ", kind, " handle");
    return std::move(found.pointer);
}

void release(const void* handle) {
    const Object removed = look_up(handle, "given", true);
    if (removed.on_release != nullptr) removed.on_release(removed.pointer.get());
}

}  // namespace sconce::handles
