#include "backend/torchscript/torchscript.hpp"

#include <c10/core/InferenceMode.h>
#include <caffe2/serialize/inline_container.h>
#include <caffe2/serialize/read_adapter_interface.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/passes/frozen_graph_optimizations.h>
#include <torch/csrc/jit/runtime/interpreter.h>
#include <torch/csrc/jit/serialization/import.h>
#include <torch/csrc/jit/serialization/import_read.h>

#include "backend/libtorch/libtorch.hpp"
#include "backend/torchscript/archive.hpp"
#include "backend/torchscript/graph.hpp"
#include "base/error.hpp"

namespace sconce {
namespace {

using torch::jit::Module;

class BytesReader final : public caffe2::serialize::ReadAdapterInterface {
public:
    explicit BytesReader(std::string_view bytes) : bytes_(bytes) {}
    std::size_t size() const override { return bytes_.size(); }

    std::size_t read(std::uint64_t at, void* target, std::size_t count, const char* /*what*/) const override {
        return at < bytes_.size() ? bytes_.copy(static_cast<char*>(target), count, at) : 0;
    }

private:
    std::string_view bytes_;
};

/// A trace of a module keeps its inputs, unless it was frozen or saved a second time. Only their shapes and types are
/// stored, so their values must never be read.
void read_example(std::string_view bytes, NetworkFacts& facts) try {
    caffe2::serialize::PyTorchStreamReader reader(std::make_shared<BytesReader>(bytes));
    if (!reader.hasRecord("traced_inputs.pkl")) return;
    const c10::IValue all = torch::jit::readArchiveAndTensors("traced_inputs", "", "", std::nullopt, std::nullopt,
                                                              c10::Device(c10::kCPU), reader);
    const c10::IValue first = all.toGenericDict().at("forward").toList().get(0);
    const at::Tensor example = (first.isList() ? first.toList().get(0) : first).toTensor();
    facts.example_type = type_of(example.scalar_type()).value_or(Type::float32);
    facts.example = example.sizes().vec();
    if (first.isList()) facts.example.insert(facts.example.begin(), std::ssize(first.toListRef()));
} catch (const std::exception&) {
    facts.example.clear();  // it is no tensor, and the network runs without it
}

Module map_module(const Module& module, const TensorMap& map) { return map_tensors(module._ivalue(), map).toObject(); }

/// Runs the graph in the bare interpreter. With no executor there is no profiling, no fuser and no slow second call.
class ScriptNetwork final : public Network {
public:
    ScriptNetwork(const Module& frozen, Device& device, bool half, bool tuned, std::span<const std::string> left_out,
                  std::shared_ptr<void> engine)
        : engine_(std::move(engine)),
          device_(device),
          place_(torch_device(device)),
          half_(half),
          tuned_(tuned),
          schema_(frozen.get_method("forward").function().getSchema()),
          self_(map_module(frozen, [&](const at::Tensor& tensor) { return retarget(tensor, place_, half); })) {
        const auto graph = frozen.get_method("forward").graph()->copy();
        const bool selects = ends_in_selection(*graph);
        drop_traced_switches(*graph);
        if (tuned) rewrites_ = rewrite(*graph, place_, half, left_out);
        torch::jit::EliminateDeadCode(graph);  // so that weights which a rewrite has taken are not copied again
        retarget(*graph, place_, half, tuned);
        torch::jit::EliminateDeadCode(graph);
        code_ = torch::jit::Code(graph, "forward");
        witnessed_code_ = selects ? torch::jit::Code(with_witnesses(*graph), "forward") : code_;
    }

    Type image_type() const override { return half_ ? Type::float16 : Type::float32; }
    bool channels_last() const override { return tuned_; }
    std::vector<std::pair<std::string, int>> rewrites() const override { return rewrites_; }

    int fused_convolutions() const override {
        return !rewrites_.empty() && rewrites_[0].first == "convolution" ? rewrites_[0].second : 0;
    }

    Tensors run(const Tensors& inputs, OutputForm form) const override {
        try {
            const c10::InferenceMode no_gradients;
            torch::jit::Stack stack = arguments(inputs);
            torch::jit::InterpreterState(form == OutputForm::witnessed ? witnessed_code_ : code_).run(stack);
            return flatten(stack.back(), place_, form);
        } catch (...) {
            rethrow_as(SCONCE_ERROR_INFERENCE, "the network failed: ", device_);
        }
    }

    std::vector<std::vector<float>> read(const Tensors& tensors) const override {
        try {
            std::vector<std::vector<float>> values;
            for (const Tensor& tensor : tensors) {
                const at::Tensor host = borrow(tensor, place_).to(c10::kCPU).to(c10::kFloat).contiguous();
                values.emplace_back(host.const_data_ptr<float>(), host.const_data_ptr<float>() + host.numel());
            }
            return values;
        } catch (...) {
            rethrow_as(SCONCE_ERROR_INFERENCE, "the network failed: ", device_);
        }
    }

    std::vector<OperatorTime> profile(Stream& stream, const std::function<void()>& work) const override {
        return profile_operators(stream, work);
    }

private:
    torch::jit::Stack arguments(const Tensors& inputs) const {
        const auto& wanted = schema_.arguments();
        if (inputs.size() >= wanted.size()) {
            fail(SCONCE_ERROR_ARGUMENT, "the network takes ", wanted.size() - 1, " inputs, but was given ",
                 inputs.size());
        }
        torch::jit::Stack stack{self_._ivalue()};
        for (const Tensor& input : inputs) {
            at::Tensor tensor = borrow(input, place_);
            if (input.type == Type::float32 || input.type == Type::float16)
                tensor = tensor.to(half_ ? c10::kHalf : c10::kFloat);
            // Detectors take a list of images in place of a batch.
            if (*wanted[stack.size()].type() == *c10::ListType::ofTensors()) {
                stack.emplace_back(tensor.unbind());
            } else {
                stack.emplace_back(std::move(tensor));
            }
        }
        try {
            schema_.checkAndNormalizeInputs(stack);
        } catch (const c10::Error&) {
            fail(SCONCE_ERROR_ARGUMENT, "the inputs do not suit the network: ", current_cause());
        }
        return stack;
    }

    std::shared_ptr<void> engine_;
    Device& device_;
    c10::Device place_;
    bool half_, tuned_;
    std::vector<std::pair<std::string, int>> rewrites_;
    c10::FunctionSchema schema_;
    Module self_;
    torch::jit::Code code_, witnessed_code_;
};

/// Frozen on the CPU in FP32, so that batch norm folds exactly and a GPU only ever holds the final weights.
class ScriptFile final : public NetworkFile {
public:
    /// `engine` is the claim that a quantised model needs before its weights are read.
    ScriptFile(std::string_view bytes, const std::string& name, std::shared_ptr<void> engine)
        : engine_(std::move(engine)) {
        Module module = torch::jit::load(std::make_shared<BytesReader>(bytes), c10::Device(c10::kCPU));
        if (!module.find_method("forward")) fail(SCONCE_ERROR_MODEL, name, " has no forward method");
        if (module.hasattr("training")) module.eval();  // one that was saved frozen has no such flag
        const TensorMap widen = [](const at::Tensor& tensor) {
            return c10::isReducedFloatingType(tensor.scalar_type()) ? tensor.to(c10::kFloat) : tensor;
        };
        prepare_for_freezing(*module.get_method("forward").graph());
        frozen_ = torch::jit::freeze_module(map_module(module, widen));

        auto graph = frozen_.get_method("forward").graph();
        split_cudnn_convolutions(*graph);
        finish_inlining(*graph, frozen_.get_method("forward").function());
        refuse_training_mode(*graph, name);  // before folding, which would hide it
        map_constants(*graph,
                      [&](const at::Tensor& tensor, const torch::jit::Value* /*constant*/) { return widen(tensor); });
        torch::jit::OptimizeFrozenGraph(graph);
        audit(*graph, facts_);
        facts_.outputs = output_facts(*graph);
        read_example(bytes, facts_);
        find_built_in_shapes(*graph, facts_);

        const auto& arguments = frozen_.get_method("forward").function().getSchema().arguments();
        for (const c10::Argument& argument : std::span(arguments).subspan(1)) {
            facts_.inputs.push_back({argument.name(), argument.type()->annotation_str()});
        }
    }

    const NetworkFacts& facts() const override { return facts_; }

    std::unique_ptr<Network> build(Device& device, bool half, bool tuned) const override {
        return make(device, half, tuned, {});
    }

    std::unique_ptr<Network> build_without(Device& device, bool half,
                                           std::span<const std::string> rewrites) const override {
        return make(device, half, true, rewrites);
    }

private:
    std::unique_ptr<Network> make(Device& device, bool half, bool tuned, std::span<const std::string> left_out) const {
        try {
            return std::make_unique<ScriptNetwork>(frozen_, device, half, tuned, left_out, engine_);
        } catch (...) {
            rethrow_as(SCONCE_ERROR_MODEL, cat("the network cannot be put on ", device.name(), ": "), device);
        }
    }

    std::shared_ptr<void> engine_;
    Module frozen_;
    NetworkFacts facts_;
};

class ScriptArchive final : public ModelFile {
public:
    ScriptArchive(std::string_view bytes, const std::string& name)
        : bytes_(bytes), name_(name), archive_(bytes, name) {}

    const char* format() const override { return "torchscript"; }

    std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const override {
        return archive_.extra_file(name, limit);
    }

    std::vector<std::string> missing_operators() const override { return missing_operators_in(archive_.code()); }

    std::unique_ptr<NetworkFile> load(const std::string& quantized_engine) const override {
        const bool quantised = archive_.code().find("ops.quantized.") != std::string::npos;
        try {
            return std::make_unique<ScriptFile>(bytes_, name_,
                                                quantised ? claim_quantized_engine(quantized_engine) : nullptr);
        } catch (const Error&) {
            throw;
        } catch (...) {
            fail(SCONCE_ERROR_MODEL, name_, ' ', explain(current_cause()));
        }
    }

private:
    std::string explain(const std::string& cause) const {
        if (const std::vector<std::string> missing = missing_operators(); !missing.empty()) {
            return cat(missing.size() == 1 ? "uses the operator " : "uses the operators ", join(missing),
                       ", which LibTorch ", libtorch_version(),
                       " does not have. Name the library that does with the option operators=PATH");
        }
        constexpr std::string_view unknown = "Unknown builtin op: ";
        if (cause.starts_with(unknown)) {
            return cat("uses the operator ", cause.substr(unknown.size(), cause.find(".\n") - unknown.size()),
                       ", which LibTorch ", libtorch_version(),
                       " does not have. Export it with that version of PyTorch");
        }
        if (cause.starts_with("required keyword attribute 'value' is undefined")) {
            return "cannot be read back, as happens when a model is saved after optimize_for_inference. Save it before "
                   "that step: Sconce optimises it at open";
        }
        return cat("cannot be loaded by LibTorch ", libtorch_version(), ": ", cause);
    }

    std::string_view bytes_;
    std::string name_;
    Archive archive_;
};

}  // namespace

std::unique_ptr<ModelFile> open_torchscript(std::span<const std::byte> bytes, const std::string& name) {
    return std::make_unique<ScriptArchive>(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
                                           name);
}

}  // namespace sconce
