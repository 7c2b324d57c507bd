#include "load/recipe_files.hpp"

#include "base/sha256.hpp"
#include "image/image.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "preprocess/preprocessor.hpp"

namespace sconce {
namespace {

/// It travels in a message, for a second opening.
constexpr std::uint64_t max_reference_bytes = 900'000'000;

struct NamedFile {
    std::string origin, bytes;
};

NamedFile read_named(const message::Open& open, const ModelFile& model_file, bool is_given, const LoadedModel& model,
                     const char* key, const std::string& name, std::uint64_t limit) {
    if (auto inside = is_given ? std::nullopt : model_file.attachment(name, limit))
        return {cat(name, " in ", open.name), std::move(*inside)};
    const std::filesystem::path path = os::to_path(is_given ? open.recipe_folder : open.folder) / os::to_path(name);
    if (!path.is_absolute()) {
        fail(SCONCE_ERROR_RECIPE, model.recipe_origin, ": ", key, " names the file ", name,
             ", but a model in memory has no folder. Give its full path");
    }
    try {
        return {os::to_utf8(path), os::read_text(path, limit)};
    } catch (const Error& error) {
        fail(SCONCE_ERROR_RECIPE, model.recipe_origin, ": ", key, ": ", error.what());
    }
}

void keep_reference(NamedFile file, LoadedModel& model) try {
    const InputRecipe& input = *model.recipe.input;
    FixedReference& reference = model.reference;
    reference.origin = std::move(file.origin);
    reference.file = std::move(file.bytes);
    const std::uint32_t flags =
        (input.decode_gray ? SCONCE_DECODE_GRAY : 0) | (input.decode_window ? SCONCE_DECODE_WINDOW : 0);
    reference.frame = decode_image(std::as_bytes(std::span(reference.file)), flags, reference.pixels);
    // Another reference gives other answers, so audits and resumed runs must see it as another recipe.
    model.recipe.sha256_of_text =
        sha256(std::as_bytes(std::span<const char>(model.recipe.sha256_of_text + reference.file)));
} catch (const Error& error) {
    fail(error.status(), "the reference image ", model.reference.origin, ": ", error.what());
}

}  // namespace

void read_recipe_files(const message::Open& open, const ModelFile& model_file, bool recipe_is_given,
                       LoadedModel& model) {
    Recipe& recipe = model.recipe;
    const auto read = [&](const char* key, const std::string& name, std::uint64_t limit) {
        return read_named(open, model_file, recipe_is_given, model, key, name, limit);
    };
    if (!open.labels.empty()) {
        recipe.labels = open.labels;
    } else if (!recipe.labels_file.empty()) {
        const NamedFile file = read("labels", recipe.labels_file, max_recipe_bytes);
        recipe.labels = parse_labels(file.bytes, file.origin);
    }
    if (!model.takes_reference()) return;
    const std::string& option = model.settings.reference;
    if (!open.reference.empty()) {
        keep_reference({option.empty() ? recipe.input->reference_file : option, open.reference}, model);
    } else if (!option.empty()) {
        keep_reference({option, os::read_text(os::to_path(option), max_reference_bytes)}, model);
    } else if (!recipe.input->reference_file.empty()) {
        keep_reference(read("input.reference.file", recipe.input->reference_file, max_reference_bytes), model);
    }
}

void upload_reference(LoadedModel& model, Stream& stream) {
    FixedReference& reference = model.reference;
    if (reference.origin.empty() || model.is_tiled()) return;
    reference.frame = upload(stream, reference.frame, reference.device_pixels);
    reference.on_device = true;
}

}  // namespace sconce
