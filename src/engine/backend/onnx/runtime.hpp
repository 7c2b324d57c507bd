// ONNX Runtime in this process: loading it, giving it Sconce's memory, and its errors.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <filesystem>
#include <functional>
#include <string>

#include "backend/backend.hpp"

namespace sconce::onnx {

/// Where its files lie: the library, and for a GPU its providers.
std::filesystem::path runtime_folder();

/// It is loaded by full path at the first call, for good. Fails with what to install. `name` is the model that needs
/// it.
Ort::Env& environment(Log log, const std::string& name);

/// Empty if it is not installed. It loads the library, and starts nothing in it.
std::string runtime_version();

/// Whether that provider's library is installed beside it: "cuda" or "tensorrt".
bool has_provider(const std::string& provider);

/// Makes sessions take their memory on that device from its pool, and returns how ONNX Runtime names that memory.
/// The environment must have been loaded.
const OrtMemoryInfo* lend_pool(Device& device);

/// Runs calls to ONNX Runtime. Its exceptions become errors with that status, whose text starts with `subject`.
void call_runtime(sconce_status status, std::string_view subject, const std::function<void()>& calls);

/// Call it in a catch block, in code that ONNX Runtime has called. call_runtime() then gives that error as it is.
void keep_current_error();

}  // namespace sconce::onnx
