#include "onnx/external_data.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce::onnx {
namespace {

namespace fs = std::filesystem;

bool leads_up(const fs::path& path) { return std::ranges::find(path, fs::path("..")) != path.end(); }

std::string read_beside(const ModelSource& source, const std::string& file, std::uint64_t limit) {
    const std::string subject = cat(source.name, " keeps its weights in \"", file, '"');
    if (source.folder.empty())
        fail(SCONCE_ERROR_MODEL, subject, ", but a model in memory has no folder. Open it by its path");
    const auto refuse_outside = [&] {
        fail(SCONCE_ERROR_MODEL, subject,
             ", which is outside its folder. External data is read only from the model's own "
             "folder, so put the file itself there, and export the model with that name");
    };
    // The name is checked first, so that one on a network share is never even looked at.
    const fs::path named = os::to_path(file);
    if (file.empty() || file.find('\0') != std::string::npos || named.has_root_path() || leads_up(named))
        refuse_outside();
    const fs::path path = os::to_path(source.folder) / named;
    std::error_code missing;
    const fs::path real = fs::canonical(path, missing);
    if (missing)
        fail(SCONCE_ERROR_MODEL, subject, ", and ", os::to_utf8(path), " is missing. Copy that file with the model");
    const fs::path within = real.lexically_relative(fs::canonical(os::to_path(source.folder)));
    if (within.empty() || leads_up(within)) refuse_outside();
    std::string bytes;
    os::read_file(real, limit, [&](std::size_t size) {
        bytes.resize(size);
        return reinterpret_cast<std::byte*>(bytes.data());
    });
    return bytes;
}

}  // namespace

ExternalData read_external_data(const Model& model, const ModelSource& source) {
    ExternalData files;
    std::uint64_t room = max_model_bytes - std::min<std::uint64_t>(source.bytes.size(), max_model_bytes);
    const auto read = [&](const Constant& constant) {
        if (!constant.external) return;
        const Constant::External& place = *constant.external;
        const auto [entry, is_new] = files.try_emplace(std::string(place.file));
        if (is_new) room -= (entry->second = read_beside(source, entry->first, room)).size();
        const std::uint64_t size = entry->second.size();
        const std::uint64_t length =
            place.length == 0 && constant.type ? dense_bytes(*constant.type, constant.shape) : place.length;
        if (place.offset <= size && length <= size - place.offset) return;
        fail(SCONCE_ERROR_MODEL, source.name, " keeps its weights in \"", place.file, "\", which is cut off: it has ",
             size, " bytes, and \"", constant.name, "\" takes ", length, " from byte ", place.offset,
             ". Copy that file again");
    };
    model.for_each_graph([&](const Subgraph& graph) { std::ranges::for_each(graph.constants, read); });
    model.for_each_node([&](const Node& node) {
        for (const auto& [key, attribute] : node.attributes) std::ranges::for_each(attribute.constants, read);
    });
    return files;
}

}  // namespace sconce::onnx
