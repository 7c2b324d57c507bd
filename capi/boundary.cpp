#include "boundary.hpp"

#include <array>

#include "base/make_error.hpp"
#include "transport/buffers.hpp"

namespace sconce {
namespace {

// A plain array has no destructor to run when a host's thread ends, and can be filled without memory.
thread_local std::array<char, 2048> message{};

void keep(std::string_view text) {
    std::size_t length = std::min(text.size(), message.size() - 1);
    while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // not inside a character
    message[text.copy(message.data(), length)] = '\0';
}

}  // namespace

sconce_status keep_current_error() noexcept {
    const Error error = current_error();
    keep(error.what());
    return error.status();
}

const char* last_error() { return os::claim_thread_storage() ? message.data() : out_of_memory().what(); }

std::uint32_t struct_size_of(const void* given, const char* name) {
    constexpr std::uint32_t smallest = 8;
    constexpr std::uint32_t largest = 4096;
    std::uint32_t size = 0;
    std::memcpy(&size, not_null(given, name), sizeof size);
    if (size < smallest || size > largest || size % 4 != 0) {
        fail(SCONCE_ERROR_ARGUMENT, name, "->struct_size is ", size, ". Set it to the size of the struct");
    }
    return size;
}

std::span<const std::byte> callers_bytes(const void* data, std::uint64_t size, const char* name) {
    if (size > BufferPool::largest) {
        fail(SCONCE_ERROR_ARGUMENT, "the size of \"", name, "\", ", size, ", is above the limit of ",
             size_text(BufferPool::largest));
    }
    return {static_cast<const std::byte*>(not_null(data, name)), static_cast<std::size_t>(size)};
}

void check_capacity(std::uint64_t capacity, std::uint64_t needed, const char* unit) {
    if (capacity < needed)
        fail(SCONCE_ERROR_BUFFER_TOO_SMALL, "there is room for ", capacity, ' ', unit, ", but ", needed, " are needed");
}

void copy_text(const std::string& text, char* target, std::uint64_t capacity, std::uint64_t* needed) {
    if (needed != nullptr) {
        *needed = text.size() + 1;
        if (target == nullptr && capacity == 0) return;
    }
    not_null(target, "json");
    check_capacity(capacity, text.size() + 1, "bytes");
    std::memcpy(target, text.c_str(), text.size() + 1);
}

}  // namespace sconce
