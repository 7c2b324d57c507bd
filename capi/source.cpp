#include "source.hpp"

#include <cstring>

#include "os/file.hpp"
#include "os/path.hpp"

namespace sconce {
namespace {

std::string folder_of(const std::filesystem::path& file) {
    return os::to_utf8(std::filesystem::absolute(file).parent_path());
}

void read_recipe(const std::filesystem::path& path, message::Open& open) {
    open.recipe = os::read_text(path, max_recipe_bytes);
    open.recipe_origin = os::to_utf8(path);
    open.folder = folder_of(path);
}

void apply(const Options& options, message::Open& open) {
    open.settings = options.engine;
    // Kernels are chosen by batch size, so a frame's last bits would depend on its company.
    if (options.engine.deterministic) open.settings.batch = 1;
    if (!options.recipe.empty()) read_recipe(os::to_path(options.recipe), open);
}

}  // namespace

Source source_in_file(const std::string& path, const Options& options) {
    const std::filesystem::path file = os::to_path(path);
    Source source;
    message::Open& open = source.open;
    open.name = os::to_utf8(file.filename());
    open.file = source.bytes->stage_file(file, max_model_bytes);
    open.folder = folder_of(file);

    const auto beside = std::filesystem::path(file).replace_extension(".sconce.json");
    std::error_code ignored;
    // A link that leads nowhere is an error too, rather than a quiet return to the embedded recipe.
    open.recipe_is_beside =
        options.recipe.empty() && std::filesystem::exists(std::filesystem::symlink_status(beside, ignored));
    if (open.recipe_is_beside) read_recipe(beside, open);
    apply(options, open);
    return source;
}

Source source_in_memory(std::span<const std::byte> bytes, const char* recipe, const Options& options) {
    if (bytes.size() > max_model_bytes) {
        fail(SCONCE_ERROR_MODEL, "the model holds ", size_text(bytes.size()), ", above the limit of ",
             size_text(max_model_bytes));
    }
    Source source;
    message::Open& open = source.open;
    open.name = "(memory)";
    if (recipe != nullptr) {
        if (!options.recipe.empty())
            fail(SCONCE_ERROR_OPTION, "a recipe is given both as an argument and in the options");
        open.recipe = recipe;
        open.recipe_origin = "the given recipe";
    }
    // A copy even of a lent buffer, which is the host's again on return.
    const Slice copy = source.bytes->lease(bytes.size(), Purpose::scratch);
    if (!bytes.empty()) std::memcpy(copy.bytes().data(), bytes.data(), bytes.size());
    open.file = copy.span;
    apply(options, open);
    return source;
}

}  // namespace sconce
