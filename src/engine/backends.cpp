// The back ends of this engine, in the order in which they are offered a file.
#include "backend/backend.hpp"
#include "onnx/onnx.hpp"
#include "patchcore/file.hpp"

#ifdef SCONCE_WITH_LIBTORCH
#include "aotinductor/package.hpp"
#include "backend/libtorch/start.hpp"
#include "torchscript/torchscript.hpp"
#endif

namespace sconce {

std::vector<Backend> backend_table() {
    return {
        {open_patchcore},
#ifdef SCONCE_WITH_LIBTORCH
        {open_package},
        {open_torchscript, about_libtorch, start_libtorch},
#endif
        {open_onnx, about_onnx},
    };
}

}  // namespace sconce
