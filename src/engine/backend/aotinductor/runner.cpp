#include "aotinductor/runner.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/cpu/Utils.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/record_function.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/inductor/aoti_runner/model_container_runner.h>

#include <mutex>

#include "aotinductor/call_spec.hpp"
#include "base/error.hpp"
#include "libtorch/libtorch.hpp"
#include "os/path.hpp"
#include "os/private_folder.hpp"

namespace sconce {
namespace {

/// As many as a model may have lanes. Instances share the weights.
constexpr std::size_t cpu_instances = 32;

constexpr const char* cause_is_lost = "its compiled code failed, and gave the cause only on standard error";

/// LibTorch's text for a failure inside the package names a line of its own source, and nothing else.
bool failed_inside(const std::string& cause) { return cause.find("API call failed at") != std::string::npos; }

c10::ScalarType float_type(const CompiledInput& input) {
    return input.type == "float32" ? c10::kFloat : (input.type == "float16" ? c10::kHalf : c10::kBFloat16);
}

class CompiledNetwork final : public TorchNetwork {
public:
    CompiledNetwork(const PackageContents& package, const CompiledFacts& facts, Device& device)
        : device_(device), place_(torch_device(device)), inputs_(facts.inputs) {
        if (device.is_cpu()) weights_share_ = device.charge(facts.weight_bytes);  // the code takes them from malloc

        load_torch_library();
        const std::string folder = os::to_utf8(folder_.emplace().path());
        const std::string library = os::to_utf8(package.unpack_into(folder_->path()));
        const auto make = torch::inductor::getAOTIModelRunnerRegistry().at(device.is_cpu() ? "cpu" : "cuda");
        // On a GPU, its own way of sharing out instances polls CUDA events, which a graph's capture forbids.
        runner_ = make(library, device.is_cpu() ? cpu_instances : 1, device.name(), folder, !device.is_cpu());
        names_ = output_names(runner_->get_call_spec().at(1));
        if (!facts.reads_kernels && os::PrivateFolder::libraries_outlive_their_files()) folder_.reset();
    }

    Type image_type() const override {
        return !inputs_.empty() && inputs_[0].type == "float16" ? Type::float16 : Type::float32;
    }
    bool channels_last() const override { return !inputs_.empty() && inputs_[0].is_channels_last(); }

    Tensors run(const Tensors& inputs, OutputForm form) const override {
        enter_libtorch();
        check_inputs(inputs_, inputs);
        const std::int64_t refused = refused_allocations(device_);
        try {
            const c10::InferenceMode no_gradients;
            const std::int64_t filled = batch_to_fill(inputs_, inputs);
            std::vector<at::Tensor> outputs = call(arguments(inputs, filled));
            c10::Dict<std::string, at::Tensor> named;
            for (std::size_t i = 0; i < outputs.size(); ++i) {
                if (!outputs[i].defined()) continue;
                if (filled > 0) outputs[i] = first_entries(outputs[i], inputs[0].shape[0], filled);
                named.insert(names_.size() == outputs.size() ? names_[i] : cat(i), outputs[i]);
            }
            return flatten(named, place_, form);
        } catch (...) {
            if (!failed_inside(current_cause())) rethrow_as(SCONCE_ERROR_INFERENCE, "the network failed: ", device_);
            if (refused_allocations(device_) > refused) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(device_));
            fail(SCONCE_ERROR_INFERENCE, "the network failed: ", cause_is_lost);
        }
    }

private:
    /// Each in the type and layout that the code was compiled for, and copied only if it is not.
    std::vector<at::Tensor> arguments(const Tensors& inputs, std::int64_t filled) const {
        std::vector<at::Tensor> tensors;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const at::Tensor given = borrow(inputs[i], place_);
            const c10::ScalarType type = inputs_[i].is_float() ? float_type(inputs_[i]) : given.scalar_type();
            Shape shape = inputs[i].shape;
            if (filled > 0) shape[0] = filled;
            const Shape strides = inputs_[i].strides_for(shape);
            if (filled == 0 && type == given.scalar_type() && strides == inputs[i].strides) {
                tensors.push_back(given);
                continue;
            }
            const at::Tensor& copy =
                tensors.emplace_back(at::empty_strided(shape, strides, given.options().dtype(type)));
            (filled > 0 ? copy.zero_().narrow(0, 0, given.size(0)) : copy).copy_(given);
        }
        return tensors;
    }

    std::vector<at::Tensor> call(std::vector<at::Tensor> tensors) const {
        RECORD_FUNCTION("compiled package", std::vector<c10::IValue>());
        // On a GPU the lanes take turns only at launching, each on its own stream.
        const auto turn = device_.is_cpu() ? std::unique_lock<std::mutex>() : std::unique_lock(launching_);
        return runner_->boxed_run(std::move(tensors));
    }

    static at::Tensor first_entries(const at::Tensor& output, std::int64_t count, std::int64_t filled) {
        if (output.dim() > 0 && output.size(0) == filled) return output.narrow(0, 0, count);
        fail(SCONCE_ERROR_ARGUMENT, "the package was compiled for batches of ", filled, ", and cannot serve ", count,
             ", because an output of shape ", shape_text(output.sizes().vec()), " has no row for each image");
    }

    Device& device_;
    c10::Device place_;
    std::vector<CompiledInput> inputs_;
    std::shared_ptr<void> weights_share_;
    std::optional<os::PrivateFolder> folder_;
    std::unique_ptr<torch::inductor::AOTIModelContainerRunner> runner_;
    std::vector<std::string> names_;
    mutable std::mutex launching_;
};

}  // namespace

std::unique_ptr<Network> load_package(const PackageContents& package, const CompiledFacts& facts, Device& device) {
    const std::int64_t refused = refused_allocations(device);
    try {
        return std::make_unique<CompiledNetwork>(package, facts, device);
    } catch (...) {
        const std::string cause = current_cause();
        const std::string start = package.name() + " cannot be loaded: ";
        if (refused_allocations(device) > refused) fail(SCONCE_ERROR_OUT_OF_MEMORY, out_of_memory_text(device));
        if (failed_inside(cause)) fail(SCONCE_ERROR_MODEL, start, cause_is_lost);
        if (const std::size_t at = cause.find("undefined symbol: "); at != std::string::npos) {
            fail(SCONCE_ERROR_MODEL, package.name(), " was compiled for another version of PyTorch: LibTorch ",
                 libtorch_version(), " has an ", cause.substr(at), ". Export it with that version, or use TorchScript");
        }
        if (cause.find("failed to map segment") != std::string::npos) {
            fail(
                SCONCE_ERROR_FILE, start,
                "the temporary folder may not hold programs, as when it is mounted noexec. Set TMPDIR to one that may");
        }
        rethrow_as(SCONCE_ERROR_MODEL, start, device);
    }
}

bool dispatcher_has(const std::string& target) {
    // Others, such as call_torchbind, are the runner's own.
    if (target.find("::") == std::string::npos) return true;
    const std::size_t dot = std::min(target.find('.'), target.size());
    const std::string overload = target.substr(std::min(dot + 1, target.size()));
    return c10::Dispatcher::singleton()
        .findSchema({target.substr(0, dot), overload == "default" ? "" : overload})
        .has_value();
}

bool processor_has(const std::string& feature) {
    const auto all = at::cpu::get_cpu_capabilities();
    const auto found = all.find(feature);
    if (found == all.end() || !found->second.isBool() || !found->second.toBool()) return false;
    return !feature.starts_with("amx") || at::cpu::init_amx();
}

}  // namespace sconce
