#include "backend/torchscript/archive.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace sconce {
namespace {

using namespace std::string_view_literals;

constexpr const char* how_to_export =
    "Export it with sconce-export, or load it in Python and save it with torch.jit.script(model.eval()).save(PATH)";

/// Without the folder that holds everything, which is named after the file as it was saved.
std::string_view path_of(const ZipRecord& record) { return record.name.substr(record.name.find('/') + 1); }

std::string what_it_is_instead(std::string_view bytes) {
    if (bytes.empty()) return "is empty";
    if (bytes.starts_with("version https://git-lfs"))
        return "is a Git LFS pointer, not the model itself. Fetch it with: git lfs pull";
    if (bytes.starts_with("\x80\x02") || bytes.starts_with("\x80\x04") || bytes.starts_with("\x80\x05")) {
        return cat("is a pickle or an old torch.save checkpoint, not TorchScript. ", how_to_export);
    }
    if (bytes.size() > 10 && bytes.substr(4, 6) == "\0\0\0\0{\""sv) {
        return cat("is a safetensors file, which holds weights but no network. ", how_to_export);
    }
    if (bytes.size() > 2 && bytes[0] == '\x08' && (bytes[2] == '\x12' || bytes[2] == '\x3A')) {
        return cat("looks like an ONNX model, not TorchScript. ", how_to_export);
    }
    return "is not a TorchScript model: it does not start as a ZIP archive does";
}

}  // namespace

Archive::Archive(std::string_view bytes, std::string name) : name_(std::move(name)) {
    const auto refuse = [&](const auto&... reason) { fail(SCONCE_ERROR_MODEL, name_, ' ', reason...); };
    if (!bytes.starts_with("PK\x03\x04")) refuse(what_it_is_instead(bytes));

    auto records = zip_records(bytes);
    if (!records) refuse("is cut off or damaged: its ", bytes.size(), " bytes are not a whole archive. Copy it again");
    records_ = std::move(*records);
    const auto holds = [&](std::string_view end) {
        return std::any_of(records_.begin(), records_.end(),
                           [&](const ZipRecord& record) { return record.name.ends_with(end); });
    };
    if (!holds("/constants.pkl")) {
        if (holds("/model.json")) refuse("was saved by PyTorch before 1.3, and can no longer be read. ", how_to_export);
        const auto names_ultralytics = [](const ZipRecord& record) {
            return path_of(record) == "data.pkl" && record.stored.find("ultralytics.nn") != std::string_view::npos;
        };
        if (std::any_of(records_.begin(), records_.end(), names_ultralytics)) {
            refuse(
                "is an Ultralytics checkpoint, not TorchScript. Export it with: yolo export format=torchscript "
                "model=PATH");
        }
        if (holds("/data.pkl")) refuse("is a torch.save checkpoint, not TorchScript. ", how_to_export);
        refuse("is a ZIP archive, but not a TorchScript model. If the model is inside, unpack it first");
    }
    check_records(records_, name_);
}

std::optional<std::string> Archive::extra_file(const std::string& name, std::uint64_t limit) const {
    const std::string path = "extra/" + name;
    for (const ZipRecord& record : records_) {
        if (path_of(record) == path && record.size > 0) return read_record(record, limit, name_);
    }
    return std::nullopt;
}

std::string Archive::code() const {
    std::string all;
    for (const ZipRecord& record : records_) {
        if (path_of(record).starts_with("code/") && record.name.ends_with(".py"))
            all += read_record(record, max_model_bytes, name_);
    }
    return all;
}

}  // namespace sconce
