// What the host asks of a model, and of one request.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/device_facts.hpp"

namespace sconce {

/// What runs a network. `automatic` is LibTorch for PyTorch's formats, and ONNX Runtime for ONNX.
enum class EngineKind : std::int32_t { automatic, libtorch, onnxruntime, tensorrt };
constexpr std::array<std::string_view, 4> engine_names{"auto", "libtorch", "onnxruntime", "tensorrt"};

/// `tf32` is FP32, but for convolutions on tensor cores, which read 10 bits of each fraction.
enum class Precision : std::int32_t { automatic, fp32, tf32, fp16, int8 };
constexpr std::array<std::string_view, 5> precision_names{"auto", "fp32", "tf32", "fp16", "int8"};

/// The options that the engine acts on. Zero means "not given".
struct Settings {
    static constexpr std::int32_t any_device = -2, cpu = cpu_index;
    std::int32_t device = any_device;  ///< Otherwise a GPU's index.
    EngineKind engine = EngineKind::automatic;
    Precision precision = Precision::automatic;  ///< Settled once the model has been read.
    bool half = false;                           ///< In FP16, or once the model has been read, in INT8.
    bool graphs = true, self_check = true, rewrites = true, deterministic = false;
    std::optional<bool> regions, mask, probabilities, autotune;
    std::uint64_t batch_delay_us = 0, keep_warm_us = 0;
    std::uint32_t lanes = 1, batch = 1, threads = 0;
    Priority priority = Priority::normal;
    std::uint64_t memory_limit = 0;
    std::vector<std::string> operator_libraries;  ///< Full paths.
    std::string engine_cache;                     ///< A folder's full path. Empty: the user's own cache folder.
    std::string reference;  ///< The full path of the good image that frames are compared with, or empty.

    /// Whether the network rounds more than FP32 does.
    bool is_coarse() const { return half || precision == Precision::tf32; }

    void fields(auto& io) {
        io(device, engine, precision, half, graphs, self_check, rewrites, deterministic, regions, mask, probabilities,
           autotune, batch_delay_us, keep_warm_us, lanes, batch, threads, priority, memory_limit, operator_libraries,
           engine_cache, reference);
    }
};

/// What a request wants besides its task's result.
struct Extras {
    bool profile = false, input = false;
    void fields(auto& io) { io(profile, input); }
};

}  // namespace sconce
