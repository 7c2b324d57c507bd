#include "backend/backend.hpp"

#include "backend/zip.hpp"
#include "base/error.hpp"
#include "base/immortal.hpp"
#include "base/limits.hpp"
#include "os/path.hpp"
#include "os/user.hpp"

namespace sconce {
namespace {

using namespace std::string_view_literals;

constexpr const char* how_to_export =
    "Export it with sconce-export, or load it in Python and save it with torch.jit.script(model.eval()).save(PATH)";

std::vector<Backend>& installed() { return immortal<std::vector<Backend>>(); }

std::string what_the_archive_is(const ZipArchive& archive) {
    if (archive.find("constants.pkl") != nullptr || archive.find("archive_format") != nullptr) {
        return "is a PyTorch model, and this installation of Sconce has no LibTorch. Install the full package, or "
               "export the model as ONNX with: sconce-export ... --out NAME.onnx";
    }
    if (archive.find("model.json") != nullptr)
        return cat("was saved by PyTorch before 1.3, and can no longer be read. ", how_to_export);
    const std::optional<std::string> pickle = archive.read("data.pkl", max_model_bytes);
    if (!pickle) return "is a ZIP archive, but not a TorchScript model. If the model is inside, unpack it first";
    if (pickle->find("ultralytics.nn") != std::string::npos)
        return "is an Ultralytics checkpoint, not TorchScript. Export it with: yolo export format=torchscript "
               "model=PATH";
    return cat("is a torch.save checkpoint, not TorchScript. ", how_to_export);
}

/// A library's own errors name neither the cause nor the way out.
std::string what_it_is(const ModelSource& source) {
    const std::string_view bytes = source.bytes;
    if (bytes.empty()) return "is empty";
    if (bytes.starts_with("version https://git-lfs"))
        return "is a Git LFS pointer, not the model itself. Fetch it with: git lfs pull";
    if (bytes.starts_with("\x80\x02") || bytes.starts_with("\x80\x04") || bytes.starts_with("\x80\x05"))
        return cat("is a pickle or an old torch.save checkpoint, not TorchScript. ", how_to_export);
    if (bytes.size() > 10 && bytes.substr(4, 6) == "\0\0\0\0{\""sv)
        return cat("is a safetensors file, which holds weights but no network. ", how_to_export);
    if (!bytes.starts_with("PK\x03\x04"))
        return "is not a TorchScript model or an ONNX model: it starts as neither does";
    const ZipArchive archive(bytes, source.name);
    if (!archive.records().empty()) return what_the_archive_is(archive);
    return cat("is cut off or damaged: its ", bytes.size(), " bytes are not a whole archive. Copy it again");
}

}  // namespace

void install_backends(const std::vector<Backend>& table) {
    installed() = table;
    for (const Backend& backend : table) {
        if (backend.start != nullptr) backend.start();
    }
}

std::unique_ptr<ModelFile> open_model_file(const ModelSource& source) {
    for (const Backend& backend : installed()) {
        if (auto file = backend.open(source)) return file;
    }
    fail(SCONCE_ERROR_MODEL, source.name, ' ', what_it_is(source));
}

std::filesystem::path engine_cache_folder(const Settings& settings) {
    if (!settings.engine_cache.empty()) return os::to_path(settings.engine_cache);
    const std::filesystem::path caches = os::cache_folder();
    return caches.empty() ? caches : caches / "engines";
}

Backend::About about_backends() {
    Backend::About all;
    for (const Backend& backend : installed()) {
        if (backend.about == nullptr) continue;
        for (const auto& fact : backend.about()) all.push_back(fact);
    }
    return all;
}

}  // namespace sconce
