// Tells the formats apart.
#include "network/torchscript.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_model_file(std::span<const std::byte> bytes, const std::string& name) {
    return open_torchscript(bytes, name);
}

}  // namespace sconce
