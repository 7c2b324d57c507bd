// cuDNN's graph API has one type of object, which is given attributes and then finalized.
#pragma once

#include <cudnn.h>

#include <memory>
#include <span>
#include <vector>

#include "base/error.hpp"

namespace sconce::rewrites {

inline void check_cudnn(cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS) fail(SCONCE_ERROR_INFERENCE, "cuDNN failed: ", cudnnGetErrorString(status));
}

/// Copies share one descriptor. It keeps alive those that it has been given.
class Descriptor {
public:
    using Name = cudnnBackendAttributeName_t;
    using ValueType = cudnnBackendAttributeType_t;

    explicit Descriptor(cudnnBackendDescriptorType_t kind) {
        check_cudnn(cudnnBackendCreateDescriptor(kind, &own_->raw));
    }

    cudnnBackendDescriptor_t raw() const { return own_->raw; }

    template <class Values>
    Descriptor& set_all(Name name, ValueType type, const Values& values) {
        check_cudnn(cudnnBackendSetAttribute(raw(), name, type, std::ssize(values),
                                             static_cast<const void*>(std::data(values))));
        return *this;
    }

    template <class T>
    Descriptor& set(Name name, ValueType type, const T& value) {
        return set_all(name, type, std::span(&value, 1));
    }

    Descriptor& set(Name name, const std::vector<Descriptor>& parts) {
        own_->parts.insert(own_->parts.end(), parts.begin(), parts.end());
        return set_all(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raw_of(parts));
    }

    Descriptor finalize() const {
        check_cudnn(cudnnBackendFinalize(raw()));
        return *this;
    }

    std::int64_t count(Name name, ValueType type) const {
        std::int64_t found = 0;
        check_cudnn(cudnnBackendGetAttribute(raw(), name, type, 0, &found, nullptr));
        return found;
    }

    template <class T>
    std::vector<T> get(Name name, ValueType type, std::int64_t most) const {
        std::vector<T> values(static_cast<std::size_t>(most));
        values.resize(fill(name, type, values));
        return values;
    }

    /// cuDNN fills descriptors that the caller has made.
    std::vector<Descriptor> parts(Name name, cudnnBackendDescriptorType_t kind, std::int64_t most) const {
        std::vector<Descriptor> made;
        while (std::ssize(made) < most) made.emplace_back(kind).own_->parts.push_back(*this);
        std::vector<cudnnBackendDescriptor_t> handles = raw_of(made);
        made.resize(fill(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles), *this);
        return made;
    }

private:
    struct Owned {
        cudnnBackendDescriptor_t raw = nullptr;
        std::vector<Descriptor> parts;
        ~Owned() {
            if (raw != nullptr) static_cast<void>(cudnnBackendDestroyDescriptor(raw));
        }
    };

    static std::vector<cudnnBackendDescriptor_t> raw_of(const std::vector<Descriptor>& all) {
        std::vector<cudnnBackendDescriptor_t> handles;
        handles.reserve(all.size());
        for (const Descriptor& one : all) handles.push_back(one.raw());
        return handles;
    }

    template <class T>
    std::size_t fill(Name name, ValueType type, std::vector<T>& values) const {
        std::int64_t found = 0;
        if (!values.empty())
            check_cudnn(cudnnBackendGetAttribute(raw(), name, type, std::ssize(values), &found,
                                                 static_cast<void*>(values.data())));
        return std::min(static_cast<std::size_t>(found), values.size());
    }

    std::shared_ptr<Owned> own_ = std::make_shared<Owned>();
};

}  // namespace sconce::rewrites
