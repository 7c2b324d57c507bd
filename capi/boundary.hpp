// What every export does with its arguments and its errors.
#pragma once

#include <sconce/sconce.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>

#include "base/error.hpp"
#include "handles.hpp"
#include "os/thread.hpp"

namespace sconce {

/// Makes the exception being handled the calling thread's last error.
sconce_status keep_current_error() noexcept;
const char* last_error();

template <class Work>
sconce_status guarded(const Work& work) noexcept {
    if (!os::claim_thread_storage()) return SCONCE_ERROR_OUT_OF_MEMORY;
    try {
        // Work could wait for ever on a thread that is gone, or on a lock that one held.
        if (os::other_threads_are_gone()) fail(SCONCE_ERROR_CANCELLED, "the process is ending");
        work();
        return SCONCE_OK;
    } catch (...) {
        return keep_current_error();
    }
}

template <class T>
T* not_null(T* pointer, const char* name) {
    if (pointer == nullptr) fail(SCONCE_ERROR_ARGUMENT, "the argument \"", name, "\" is null");
    return pointer;
}

/// Clears an output first, so that it is empty if the call fails.
template <class T>
T& cleared(T* output, const char* name) {
    return *not_null(output, name) = T{};
}

/// The size that the caller's header gave a struct, which may be older or newer than ours.
std::uint32_t struct_size_of(const void* given, const char* name);

/// Element `index` of the caller's array, whose elements are as far apart as the first one's size.
template <class T>
T read_struct(const T* given, const char* name, std::size_t index = 0) {
    const std::size_t size = struct_size_of(given, name);
    T value{};
    std::memcpy(&value, reinterpret_cast<const std::byte*>(given) + index * size, std::min(size, sizeof value));
    return value;
}

template <class T>
void write_struct(T* target, const char* name, T value, std::size_t index = 0) {
    const std::size_t size = value.struct_size = struct_size_of(target, name);
    std::memcpy(reinterpret_cast<std::byte*>(target) + index * size, &value, std::min(size, sizeof value));
}

/// Fails for a null pointer, and for a size that no buffer has.
std::span<const std::byte> callers_bytes(const void* data, std::uint64_t size, const char* name);

void check_capacity(std::uint64_t capacity, std::uint64_t needed, const char* unit);
void copy_text(const std::string& text, char* target, std::uint64_t capacity, std::uint64_t* needed);

/// An export that gives the text that `make` returns, which lives until `buffer` is released.
template <class Make>
sconce_status give_text(sconce_buffer* buffer, const char** json, const Make& make) noexcept {
    return guarded([&] {
        sconce_buffer& handle = cleared(buffer, "buffer");
        const char*& address = cleared(json, "json");
        const auto text = std::make_shared<std::string>(make());
        handle = handles::add<sconce_buffer>(text);
        address = text->c_str();
    });
}

inline const char* or_none(const char* text) { return text != nullptr ? text : ""; }

}  // namespace sconce
