#include "torchscript/torchscript.hpp"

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

#include "backend/zip.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "libtorch/libtorch.hpp"
#include "torchscript/graph.hpp"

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
class ScriptNetwork final : public TorchNetwork {
public:
    ScriptNetwork(const Module& frozen, const BuildOptions& options, std::shared_ptr<void> quantized_engine)
        : quantized_engine_(std::move(quantized_engine)),
          device_(options.device),
          place_(torch_device(device_)),
          half_(options.settings.half),
          tuned_(options.tuned),
          schema_(frozen.get_method("forward").function().getSchema()),
          self_(map_module(frozen, [&](const at::Tensor& tensor) { return retarget(tensor, place_, half_); })) {
        const auto graph = frozen.get_method("forward").graph()->copy();
        const bool selects = ends_in_selection(*graph);
        drop_traced_switches(*graph);
        if (tuned_) rewrites_ = rewrite(graph, options);
        torch::jit::EliminateDeadCode(graph);  // so that weights which a rewrite has taken are not copied again
        retarget(*graph, place_, half_, tuned_);
        if (options.settings.is_coarse()) allow_tf32(*graph);  // FP16 too: a branch of it may have stayed in FP32
        torch::jit::EliminateDeadCode(graph);
        code_ = torch::jit::Code(graph, "forward");
        witnessed_code_ = selects ? torch::jit::Code(with_witnesses(*graph), "forward") : code_;
    }

    Type image_type() const override { return half_ ? Type::float16 : Type::float32; }
    bool channels_last() const override { return tuned_; }
    Counts rewrites() const override { return rewrites_; }

    Tensors run(const Tensors& inputs, OutputForm form) const override {
        enter_libtorch();
        try {
            const c10::InferenceMode no_gradients;
            torch::jit::Stack stack = arguments(inputs);
            torch::jit::InterpreterState(form == OutputForm::witnessed ? witnessed_code_ : code_).run(stack);
            return flatten(stack.back(), place_, form);
        } catch (...) {
            rethrow_as(SCONCE_ERROR_INFERENCE, "the network failed: ", device_);
        }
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

    std::shared_ptr<void> quantized_engine_;
    Device& device_;
    c10::Device place_;
    bool half_, tuned_;
    Counts rewrites_;
    c10::FunctionSchema schema_;
    Module self_;
    torch::jit::Code code_, witnessed_code_;
};

/// Frozen on the CPU in FP32, so that batch norm folds exactly and a GPU only ever holds the final weights.
class ScriptBuilder final : public NetworkBuilder {
public:
    /// `quantized_engine` is the claim that a quantised model needs before its weights are read.
    ScriptBuilder(std::string_view bytes, const std::string& name, std::shared_ptr<void> quantized_engine)
        : quantized_engine_(std::move(quantized_engine)) {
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
        facts_.tunable = !facts_.keeps_state;
        if (std::ranges::any_of(all_nodes(graph->block()), [](const Node* node) {
                return is_convolution(node) || node->kind() == c10::aten::_convolution;
            }))
            facts_.tf32 = NetworkFacts::Tf32::by_default;
        facts_.outputs = output_facts(*graph);
        read_example(bytes, facts_);
        find_built_in_shapes(*graph, facts_);

        const auto& arguments = frozen_.get_method("forward").function().getSchema().arguments();
        for (const c10::Argument& argument : std::span(arguments).subspan(1)) {
            facts_.inputs.push_back({argument.name(), argument.type()->annotation_str()});
        }
    }

    const NetworkFacts& facts() const override { return facts_; }

    std::unique_ptr<Network> build(const BuildOptions& options) const override try {
        return std::make_unique<ScriptNetwork>(frozen_, options, quantized_engine_);
    } catch (...) {
        rethrow_as(SCONCE_ERROR_MODEL, cat("the network cannot be put on ", options.device.name(), ": "),
                   options.device);
    }

private:
    std::shared_ptr<void> quantized_engine_;
    Module frozen_;
    NetworkFacts facts_;
};

class ScriptFile final : public ModelFile {
public:
    ScriptFile(ModelSource source, ZipArchive archive) : source_(std::move(source)), archive_(std::move(archive)) {
        archive_.check();
    }

    const char* format() const override { return "torchscript"; }

    std::optional<std::string> attachment(const std::string& name, std::uint64_t limit) const override {
        return archive_.read("extra/" + name, limit);
    }

    std::vector<std::string> missing_operators() const override { return missing_operators_in(code()); }

    std::unique_ptr<NetworkBuilder> load(const std::string& recipe) const override {
        enter_libtorch(source_.log);
        load_operator_libraries(source_.settings.operator_libraries);
        supply_vision_operators();
        std::shared_ptr<void> engine;
        if (code().find("ops.quantized.") != std::string::npos)
            engine = claim_quantized_engine(
                recipe.empty() ? "" : nlohmann::json::parse(recipe).value("quantized_engine", ""));
        try {
            return std::make_unique<ScriptBuilder>(source_.bytes, source_.name, engine);
        } catch (const Error&) {
            throw;
        } catch (...) {
            fail(SCONCE_ERROR_MODEL, source_.name, ' ', explain(current_cause()));
        }
    }

private:
    /// All of its TorchScript source, end to end.
    std::string code() const {
        std::string all;
        for (const ZipArchive::Record& record : archive_.records()) {
            if (record.path().starts_with("code/") && record.name.ends_with(".py"))
                all += archive_.read(record, max_model_bytes);
        }
        return all;
    }

    std::string explain(const std::string& cause) const {
        if (const std::vector<std::string> missing = missing_operators(); !missing.empty())
            return missing_operators_text(missing);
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

    ModelSource source_;
    ZipArchive archive_;
};

}  // namespace

std::unique_ptr<ModelFile> open_torchscript(const ModelSource& source) {
    ZipArchive archive(source.bytes, source.name);
    return archive.find("constants.pkl") != nullptr ? std::make_unique<ScriptFile>(source, std::move(archive))
                                                    : nullptr;
}

}  // namespace sconce
