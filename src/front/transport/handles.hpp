// A handle is a number that is looked up, never an address that is followed.
#pragma once

#include <memory>

namespace sconce {

/// Whatever the host can hold a handle to. Each kind has a `kind_name`.
class Handled {
public:
    virtual ~Handled() = default;
    virtual const char* kind() const = 0;

    /// The host has let go. Calls on other threads may still hold the object.
    virtual void released() {}
};

namespace handles {

void* add(std::shared_ptr<Handled> object);
std::shared_ptr<Handled> find(const void* handle, const char* wanted);
void release(const void* handle);

[[noreturn]] void refuse_kind(const Handled& found, const char* wanted);

template <class T>
std::shared_ptr<T> get(const void* handle) {
    const std::shared_ptr<Handled> found = find(handle, T::kind_name);
    std::shared_ptr<T> object = std::dynamic_pointer_cast<T>(found);
    if (!object) refuse_kind(*found, T::kind_name);
    return object;
}

}  // namespace handles
}  // namespace sconce
