// Tells the formats apart.
#include "backend/aotinductor/package.hpp"
#include "backend/torchscript/torchscript.hpp"

namespace sconce {

std::unique_ptr<ModelFile> open_model_file(std::span<const std::byte> bytes, const std::string& name) {
    const auto records = zip_records({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    return records && is_package(*records) ? open_package(*records, name) : open_torchscript(bytes, name);
}

}  // namespace sconce
