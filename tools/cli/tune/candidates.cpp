#include "tune/candidates.hpp"

#include <algorithm>
#include <sconce/sconce.hpp>

#include "base/text.hpp"
#include "files/paths.hpp"
#include "os/file.hpp"

namespace sconce::cli {
namespace {

/// What twins have in common: the name without its format and precision. Empty for a file that is no model.
std::string family_of(const fs::path& file) {
    const std::string extension = lower_case(path_text(file.extension()));
    if (extension != ".pt" && extension != ".pt2" && extension != ".torchscript" && extension != ".onnx") return "";
    std::string stem = path_text(file.stem());
    const std::size_t mark = stem.find_last_of("._-");
    const std::string ending = mark == std::string::npos ? "" : lower_case(stem.substr(mark + 1));
    if (ending == "fp32" || ending == "fp16" || ending == "int8") stem.resize(mark);
    return stem;
}

bool has(const Json& text, const char* word) {
    return text.is_string() && text.get<std::string>().find(word) != std::string::npos;
}

}  // namespace

std::vector<std::string> model_and_twins(const std::string& path) {
    const fs::path model = to_path(path);
    const std::string family = family_of(model);
    std::vector<std::string> files{path};
    os::list_folder(model.has_parent_path() ? model.parent_path() : ".", [&](const fs::path& name) {
        if (!family.empty() && name != model.filename() && family_of(name) == family)
            files.push_back(path_text(model.parent_path() / name));
    });
    std::sort(files.begin() + 1, files.end());
    return files;
}

std::vector<Candidate> variants_of(const Candidate& usual, const Json& description, bool may_rewrite) {
    std::vector<Candidate> all;
    const auto add = [&](const char* options) {
        all.push_back({usual.model, usual.options + (usual.options.empty() ? "" : ";") + options});
    };
    const bool is_onnx = has(description["engine"], "onnxruntime");
    const bool is_fp32 = description["precision"] == "fp32";
    if (description["device"] == "cpu") {
        if (is_onnx && may_rewrite && !description["rewrites"].empty()) add("rewrites=off");
        return all;
    }
    if (!is_onnx) {
        if ((is_fp32 || description["precision"] == "tf32") && description["format"] != "aotinductor")
            add("precision=fp16");
        return all;
    }
    if (is_fp32) add("precision=tf32");
    if (has(member(Json::parse(build_info())["engine"], "onnxruntime_providers"), "tensorrt")) {
        add("engine=tensorrt");
        if (is_fp32) add("engine=tensorrt;precision=fp16");
    }
    return all;
}

}  // namespace sconce::cli
