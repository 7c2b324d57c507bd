#include "aotinductor/package.hpp"

#include <algorithm>

#include "aotinductor/runner.hpp"
#include "aotinductor/target.hpp"
#include "base/error.hpp"
#include "libtorch/libtorch.hpp"

namespace sconce {
namespace {

/// Sizes that are fixed tell what a trace's example does. The first may vary, as a batch does.
void note_example(const CompiledInput& input, NetworkFacts& facts) {
    for (const Type type : {Type::float64, Type::uint8, Type::int16, Type::int32, Type::int64}) {
        if (input.type == type_name(type)) facts.example_type = type;
    }
    const auto is_fixed = [](const CompiledInput::InputAxis& axis) { return axis.is_fixed(); };
    if (input.axes.empty() || !std::all_of(input.axes.begin() + 1, input.axes.end(), is_fixed)) return;
    for (const CompiledInput::InputAxis& axis : input.axes) facts.example.push_back(axis.least);
}

class PackageBuilder final : public NetworkBuilder {
public:
    explicit PackageBuilder(PackageContents package)
        : package_(std::move(package)), compiled_(read_source(package_.source(), package_.name())) {
        for (const CompiledInput& input : compiled_.inputs) {
            const std::string name = compiled_.inputs.size() == 1 ? "input" : cat("input", facts_.inputs.size());
            facts_.inputs.push_back({name, input.text()});
        }
        if (!compiled_.inputs.empty()) note_example(compiled_.inputs[0], facts_);
        if (package_.note("AOTI_DEVICE_KEY") == "cpu") {
            facts_.cpu_only = "it was compiled for the CPU";
        } else {
            facts_.gpu_only = "it was compiled for a GPU. Compile it for the CPU, or use TorchScript";
            if (compiled_.waits_for_values) facts_.capture_obstacle = "its shapes or branches depend on its values";
        }
        facts_.compiled = true;
        facts_.keeps_state = compiled_.keeps_state;
        if (facts_.keeps_state) facts_.capture_obstacle = "it keeps state between calls";
    }

    const NetworkFacts& facts() const override { return facts_; }

    std::unique_ptr<Network> build(const BuildOptions& options) const override {
        Device& device = options.device;
        const bool half = options.settings.half;
        const auto& inputs = compiled_.inputs;
        const auto first = std::find_if(inputs.begin(), inputs.end(), [](const auto& one) { return one.is_float(); });
        if (first != inputs.end() && first->is_half() != half) {
            fail(SCONCE_ERROR_OPTION, package_.name(), " was compiled for ", first->type,
                 ", which cannot be changed. Open it with precision=", half ? "fp32" : "fp16",
                 ", or compile it in the other precision");
        }
        if (!device.is_cpu()) check_gpu(package_, device);
        return load_package(package_, compiled_, device);
    }

private:
    PackageContents package_;
    CompiledFacts compiled_;
    NetworkFacts facts_;
};

class PackageFile final : public ModelFile {
public:
    PackageFile(ModelSource source, ZipArchive archive) : source_(std::move(source)), package_(std::move(archive)) {}

    const char* format() const override { return "aotinductor"; }

    std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const override {
        return package_.extra_file(name, limit);
    }

    std::vector<std::string> missing_operators() const override {
        std::vector<std::string> missing;
        for (const std::string& target : package_.operators()) {
            if (!dispatcher_has(target)) missing.push_back(target.substr(0, target.find('.')));
        }
        return missing;
    }

    std::unique_ptr<NetworkBuilder> load(const std::string& /*recipe*/) const override {
        enter_libtorch(source_.log);
        load_operator_libraries(source_.settings.operator_libraries);
        check_machine(package_);
        if (const std::vector<std::string> missing = missing_operators(); !missing.empty())
            fail(SCONCE_ERROR_MODEL, package_.name(), ' ', missing_operators_text(missing));
        return std::make_unique<PackageBuilder>(package_);
    }

private:
    ModelSource source_;
    PackageContents package_;
};

}  // namespace

std::unique_ptr<ModelFile> open_package(const ModelSource& source) {
    ZipArchive archive(source.bytes, source.name);
    return is_package(archive) ? std::make_unique<PackageFile>(source, std::move(archive)) : nullptr;
}

}  // namespace sconce
