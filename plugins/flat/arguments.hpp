// Checks on what the host passes in, and copies into what it owns.
#pragma once

#include <cstdint>
#include <string>

#include "front.hpp"

namespace sconce::flat {

template <class T>
T* required(T* pointer, const char* name) {
    if (pointer == nullptr) fail(SCONCE_ERROR_ARGUMENT, name, " is null");
    return pointer;
}

/// Sets an output that may be null.
template <class T, class Value>
void give(T* output, Value value) {
    if (output != nullptr) *output = static_cast<T>(value);
}

std::uint32_t not_negative(std::int32_t value, const char* name);

/// Throws unless the array has room for `needed` elements.
void check_room(const void* array, std::int32_t capacity, std::uint64_t needed, const char* name);

/// The planes of a planar format follow each other.
sconce_frame frame_of(const void* pixels, std::int32_t bytes, std::int32_t width, std::int32_t height,
                      std::int32_t stride, std::uint32_t format, std::uint64_t tag);

/// Null reads as "".
std::string read_text(const char* text);

/// For a call that is about to fail or to write: the host then never reads an earlier call's text.
void clear_text(char* text, std::int32_t capacity, std::int32_t* needed);

void write_text(const std::string& utf8, char* text, std::int32_t capacity, std::int32_t* needed);

/// Leaves out the last letters that do not fit.
void write_cut_text(std::string utf8, char* text, std::int32_t capacity);

/// From a function that is sized as sconce_build_info is. Another thread may lengthen the text meanwhile.
template <class Function, class Handle>
std::string fetch_text(Function function, Handle handle) {
    std::string text(4096, '\0');
    for (std::uint64_t needed = 0;;) {
        const sconce_status status = function(handle, text.data(), text.size(), &needed);
        if (status != SCONCE_ERROR_BUFFER_TOO_SMALL) check(status);
        text.resize(static_cast<std::size_t>(status == SCONCE_OK ? needed - 1 : needed));
        if (status == SCONCE_OK) return text;
    }
}

/// `stage` is -1 for the model's own mask. For bytes and for words.
template <class Id>
void write_mask(sconce_result result, std::int32_t stage, Id* mask, std::int32_t capacity);

}  // namespace sconce::flat
