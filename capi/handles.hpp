// A handle is a number that is looked up, never an address that is followed.
#pragma once

#include <sconce/sconce.h>

#include <memory>
#include <string_view>
#include <utility>

namespace sconce::handles {

constexpr std::string_view kind_of(sconce_model /*handle*/) { return "model"; }
constexpr std::string_view kind_of(sconce_request /*handle*/) { return "request"; }
constexpr std::string_view kind_of(sconce_result /*handle*/) { return "result"; }
constexpr std::string_view kind_of(sconce_buffer /*handle*/) { return "buffer"; }
constexpr std::string_view kind_of(sconce_web /*handle*/) { return "web"; }
constexpr std::string_view kind_of(sconce_image /*handle*/) { return "image"; }

struct Object {
    std::shared_ptr<void> pointer;
    std::string_view kind;

    /// Called when the host lets go. Calls on other threads may still hold the object.
    void (*on_release)(void* object) = nullptr;
};

void* insert(Object object);
std::shared_ptr<void> find(const void* handle, std::string_view kind);
void release(const void* handle);

template <class Handle, class T>
Handle add(std::shared_ptr<T> object, void (*on_release)(void*) = nullptr) {
    return static_cast<Handle>(insert({std::move(object), kind_of(Handle()), on_release}));
}

/// `T` is the class that handles of this kind are added with.
template <class T, class Handle>
std::shared_ptr<T> get(Handle handle) {
    return std::static_pointer_cast<T>(find(handle, kind_of(handle)));
}

}  // namespace sconce::handles
