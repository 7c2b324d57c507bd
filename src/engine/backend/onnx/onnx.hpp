// ONNX models, which ONNX Runtime runs on the CPU, or on a GPU with CUDA or TensorRT.
#pragma once

#include "backend/backend.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_onnx(const ModelSource& source);
Backend::About about_onnx();

}  // namespace sconce
