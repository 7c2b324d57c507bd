#include "onnx/onnx.hpp"

#include <algorithm>

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "onnx/facts.hpp"
#include "onnx/metadata.hpp"
#include "onnx/networks.hpp"
#include "onnx/rewrites.hpp"
#include "os/library.hpp"
#include "os/path.hpp"

namespace sconce::onnx {
namespace {

bool is_built_in(const Node& node, const Model& model) {
    return node.domain.empty() || node.domain.starts_with("ai.onnx") || node.domain.starts_with("com.microsoft") ||
           model.functions.contains({node.domain, node.op});
}

std::vector<std::string> foreign_operators(const Model& model) {
    std::vector<std::string> names;
    model.for_each_node([&](const Node& node) {
        if (!is_built_in(node, model)) names.push_back(cat(node.domain, ':', node.op));
    });
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
}

/// A pipeline's option may also name libraries for LibTorch.
bool is_for_onnx_runtime(const std::filesystem::path& library) {
    os::load_library(library, SCONCE_ERROR_OPTION);
    try {
        return os::load_function(library, "RegisterCustomOps") != nullptr;
    } catch (const Error&) {
        return false;
    }
}

class Builder final : public NetworkBuilder {
public:
    explicit Builder(const Contents& contents)
        : contents_(contents), facts_(read_facts(contents.model, contents.source.name)) {
        const ModelSource& source = contents.source;
        environment(source.log, source.name);
        const bool wants_tensorrt = source.settings.engine == EngineKind::tensorrt;
        if (wants_tensorrt && has_unsigned_quantisation(contents.model)) {
            fail(SCONCE_ERROR_MODEL, source.name,
                 " is quantised to unsigned bytes, and TensorRT takes only signed, symmetric ones. "
                 "Export it with --precision int8 --device cuda");
        }
        if (wants_tensorrt) facts_.gpu_only = "engine=tensorrt needs an NVIDIA GPU";
        if (const char* provider = wants_tensorrt ? "tensorrt" : "cuda"; !has_provider(provider)) {
            facts_.cpu_only =
                cat("the ONNX Runtime in ", os::to_utf8(runtime_folder()), " has no ", provider, " provider");
            if (wants_tensorrt) {
                fail(SCONCE_ERROR_ENGINE, "engine=tensorrt cannot run ", source.name, ": ", facts_.cpu_only,
                     ". Install ONNX Runtime's build for NVIDIA GPUs there, and TensorRT");
            }
        }
        facts_.tunable = facts_.precision == Precision::fp32 && can_rewrite(contents);
    }

    const NetworkFacts& facts() const override { return facts_; }

    std::unique_ptr<Network> build(const BuildOptions& options) const override {
        return options.device.is_cpu() ? build_for_cpu(contents_, options) : build_for_gpu(contents_, options);
    }

private:
    const Contents& contents_;
    NetworkFacts facts_;
};

class OnnxFile final : public ModelFile {
public:
    explicit OnnxFile(const ModelSource& source) : contents_{source, parse_model(source.bytes, source.name), {}} {
        contents_.data = read_external_data(contents_.model, source);
    }

    const char* format() const override { return "onnx"; }

    std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const override {
        return read_attachment(contents_.model, name, limit, contents_.source.name);
    }

    std::vector<std::string_view> external_data() const override {
        std::vector<std::string_view> files;
        for (const auto& [name, bytes] : contents_.data) files.emplace_back(bytes);
        return files;
    }

    std::vector<std::string> missing_operators() const override {
        return contents_.source.settings.operator_libraries.empty() ? foreign_operators(contents_.model)
                                                                    : std::vector<std::string>();
    }

    std::unique_ptr<NetworkBuilder> load(const std::string& /*recipe*/) const override {
        if (const std::vector<std::string> missing = missing_operators(); !missing.empty())
            refuse_operators(contents_.source.name, join(missing));
        return std::make_unique<Builder>(contents_);
    }

private:
    Contents contents_;
};

}  // namespace

Ort::SessionOptions Contents::options(const Settings& settings, Device& device) const {
    Ort::SessionOptions made = session_options(settings, device, data, source.folder);
    for (const std::string& library : settings.operator_libraries) {
        const std::filesystem::path path = os::to_path(library);
        if (!is_for_onnx_runtime(path)) continue;
        call_runtime(SCONCE_ERROR_OPTION,
                     library + " does not load: ", [&] { made.RegisterCustomOpsLibrary(path.c_str()); });
    }
    return made;
}

OnnxNetwork::OnnxNetwork(const Model& model) {
    for (const Port& input : model.graph.inputs)
        inputs_.push_back({std::string(input.name), input.type.value(), input.shape.value_or(Shape())});
}

void OnnxNetwork::check(const Tensors& inputs) const {
    if (inputs.size() != inputs_.size()) {
        fail(SCONCE_ERROR_INFERENCE, "the network takes ", inputs_.size(), inputs_.size() == 1 ? " input" : " inputs",
             ", but was given ", inputs.size());
    }
    const auto fits = [](std::int64_t declared, std::int64_t given) { return declared < 0 || declared == given; };
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Type type = inputs[i].type;
        if (type != inputs_[i].type && type != Type::float32 && type != Type::float16) {
            fail(SCONCE_ERROR_INFERENCE, "the network failed: its \"", inputs_[i].name, "\" takes ",
                 type_name(inputs_[i].type), ", and not ", type_name(type));
        }
        if (inputs_[i].shape.empty() || std::ranges::equal(inputs_[i].shape, inputs[i].shape, fits)) continue;
        std::vector<std::string> sizes;
        for (const std::int64_t size : inputs_[i].shape) sizes.push_back(size < 0 ? "any" : cat(size));
        fail(SCONCE_ERROR_INFERENCE, "the network failed: its \"", inputs_[i].name, "\" takes the shape [", join(sizes),
             "], and not ", shape_text(inputs[i].shape));
    }
}

Tensors OnnxNetwork::run(const Tensors& inputs, OutputForm form) const {
    check(inputs);
    Tensors outputs = run_session(inputs);
    for (Tensor& output : outputs) output = in_form(output, form);
    return outputs;
}

}  // namespace sconce::onnx

namespace sconce {

std::unique_ptr<ModelFile> open_onnx(const ModelSource& source) {
    return onnx::starts_as_onnx(source.bytes) ? std::make_unique<onnx::OnnxFile>(source) : nullptr;
}

Backend::About about_onnx() {
    const std::string version = onnx::runtime_version();
    std::string providers = version.empty() ? "" : "cpu";
    for (const char* provider : {"cuda", "tensorrt"}) {
        if (!version.empty() && onnx::has_provider(provider)) providers += cat(',', provider);
    }
    return {{"onnxruntime", version}, {"onnxruntime_providers", providers}};
}

}  // namespace sconce
