// Stands in for the back end in a build that had no headers of ONNX Runtime.
#include "base/error.hpp"
#include "onnx/model.hpp"
#include "onnx/onnx.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_onnx(const ModelSource& source) {
    if (!onnx::starts_as_onnx(source.bytes)) return nullptr;
    fail(SCONCE_ERROR_ENGINE, source.name,
         " is an ONNX model, and this Sconce was built without ONNX Runtime. Install a released package, or build with "
         "SCONCE_ONNXRUNTIME");
}

Backend::About about_onnx() { return {{"onnxruntime", ""}, {"onnxruntime_providers", ""}}; }

}  // namespace sconce
