// For a LibTorch that does not export AOTInductor's runner.
#include "aotinductor/runner.hpp"
#include "base/error.hpp"
#include "libtorch/start.hpp"

namespace sconce {

std::unique_ptr<Network> load_package(const PackageContents& package, const CompiledFacts& /*facts*/,
                                      Device& /*device*/) {
    fail(SCONCE_ERROR_UNSUPPORTED, package.name(), " is a compiled package, which this build's LibTorch ",
         libtorch_version(), " cannot run. Export the model as TorchScript");
}

// Neither is then the reason to give.
bool dispatcher_has(const std::string& /*target*/) { return true; }
bool processor_has(const std::string& /*feature*/) { return true; }

}  // namespace sconce
