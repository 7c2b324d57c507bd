#pragma once

#include <string>

#include "memory/devices.hpp"
#include "protocol/settings.hpp"

namespace sconce {

struct DeviceChoice {
    int index = Settings::cpu;
    std::string reason;
};

/// Settles device=auto. `cpu_only` is why the model cannot use a GPU, or empty.
DeviceChoice choose_device(int requested, const std::string& cpu_only, const CudaSupport& cuda, bool gpu_is_plugged_in);

/// A model's use of a device. A memory limit binds all models there, for as long as one that asked for it is open.
class DeviceClaim {
public:
    DeviceClaim(int index, std::uint64_t memory_limit);
    ~DeviceClaim();
    DeviceClaim(const DeviceClaim&) = delete;
    DeviceClaim& operator=(const DeviceClaim&) = delete;

    Device& device() const { return device_; }

private:
    Device& device_;
    std::uint64_t limit_;
};

}  // namespace sconce
