#include "onnx/session.hpp"

#include <algorithm>

#include "backend/tensors.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "cpu/processor.hpp"
#include "memory/threads.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "os/private_folder.hpp"

namespace sconce::onnx {
namespace {

/// Set while this thread profiles.
thread_local const Ort::RunOptions* profiling = nullptr;

/// What stands between the two marks, or empty.
std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
    const std::size_t start = text.find(before);
    if (start == std::string_view::npos) return {};
    text.remove_prefix(start + before.size());
    return text.substr(0, text.find_first_of(after));
}

[[noreturn]] void explain(const Error& error, const std::string& name) {
    const std::string_view text = error.what();
    const std::string runtime = "ONNX Runtime " + runtime_version();
    for (const char* before : {"Fatal error: ", "No Op registered for ", "Could not find an implementation for "}) {
        const std::string_view op = between(text, before, "( ");
        if (!op.empty()) refuse_operators(name, op.substr(op.starts_with(':') ? 1 : 0));
    }
    if (const std::string_view opset = between(text, "Opset ", " ");
        !opset.empty() && text.find("till opset") != text.npos) {
        fail(SCONCE_ERROR_MODEL, name, " uses opset ", opset, " of ", between(text, "support for domain ", " "),
             ", and ", runtime, " supports up to ", between(text, "till opset ", ". "),
             ". Export it with an older opset");
    }
    if (const std::string_view version = between(text, "Unsupported model IR version: ", ","); !version.empty()) {
        fail(SCONCE_ERROR_MODEL, name, " has ONNX's IR version ", version, ", and ", runtime, " supports up to ",
             between(text, "max supported IR version: ", ". "),
             ". Export it with an older version of the onnx package");
    }
    fail(SCONCE_ERROR_MODEL, name, " does not load in ", runtime, ": ", text);
}

Tensor tensor_of(Ort::Value value, const std::string& name) {
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    const Type type = element_type(info.GetElementType()).value();
    const Shape shape = info.GetShape();
    if (info.GetElementCount() == 0) return allocate_tensor(type, shape, name);
    const auto owner = std::make_shared<Ort::Value>(std::move(value));
    return {name, type, shape, dense_strides(shape), {owner, owner->GetTensorMutableRawData()}};
}

}  // namespace

void refuse_operators(const std::string& model, std::string_view operators) {
    fail(SCONCE_ERROR_MODEL, model,
         " needs operators that ONNX Runtime does not have, or not for its opset and types: ", operators,
         ". Name their library with the option operators, or export the model without them");
}

Ort::SessionOptions session_options(const Settings& settings, Device& device, const ExternalData& data,
                                    const std::string& folder) {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(device.is_cpu() ? cpu_threads() : 1);
    options.SetDeterministicCompute(settings.deterministic);
    options.AddConfigEntry("session.use_env_allocators", "1");
    // It would keep a plan for every shape of input that it has seen.
    options.DisableMemPattern();
    // Its threads would otherwise spin on, against those that decode this frame and prepare the next.
    options.AddConfigEntry("session.force_spinning_stop", "1");
    // Without VNNI, sums of unsigned times signed bytes can saturate. This makes them exact, and slower.
    if (!cpu::has_vnni()) options.AddConfigEntry("session.x64quantprecision", "1");
    if (data.empty()) return options;

    std::vector<std::filesystem::path::string_type> names;
    std::vector<char*> buffers;
    std::vector<std::size_t> sizes;
    for (const auto& [name, bytes] : data) {
        names.push_back(os::to_path(name).native());
        buffers.push_back(const_cast<char*>(bytes.data()));
        sizes.push_back(bytes.size());
    }
    options.AddExternalInitializersFromFilesInMemory(names, buffers, sizes);
    // For any tensor that it does not take from those, which it would seek in the current folder.
    options.AddConfigEntry("session.model_external_initializers_file_folder_path", folder.c_str());
    return options;
}

OnnxSession::OnnxSession(const ModelSource& source, std::string_view model, const Ort::SessionOptions& options,
                         Device& device)
    : memory_(lend_pool(device)) {
    try {
        call_runtime(SCONCE_ERROR_MODEL, "", [&] {
            session_ = Ort::Session(environment(source.log, source.name), model.data(), model.size(), options);
            outputs_ = session_.GetOutputNames();
            for (const std::string& name : session_.GetInputNames()) {
                const Ort::TypeInfo declared = session_.GetInputTypeInfo(inputs_.size());
                const auto tensor = declared.GetTensorTypeAndShapeInfo();
                inputs_.push_back({name, element_type(tensor.GetElementType()).value()});
            }
        });
    } catch (const Error& error) {
        if (error.status() != SCONCE_ERROR_MODEL) throw;
        explain(error, source.name);
    }
}

Tensors OnnxSession::run(const Tensors& inputs) const {
    Tensors outputs;
    call_runtime(SCONCE_ERROR_INFERENCE, "the network failed: ", [&] {
        Ort::IoBinding binding(session_);
        Tensors bound;
        for (const GraphInput& declared : inputs_) {
            const Tensor& input = bound.emplace_back(to_dense(inputs.at(bound.size()), declared.type));
            binding.BindInput(
                declared.name.c_str(),
                Ort::Value::CreateTensor(memory_, input.data.get(), dense_bytes(input.type, input.shape),
                                         input.shape.data(), input.shape.size(),
                                         static_cast<ONNXTensorElementDataType>(element_number(input.type))));
        }
        for (const std::string& name : outputs_) binding.BindOutput(name.c_str(), memory_);
        session_.Run(profiling != nullptr ? *profiling : run_options_, binding);
        for (Ort::Value& value : binding.GetOutputValues()) {
            Tensor& output = outputs.emplace_back(tensor_of(std::move(value), outputs_.at(outputs.size())));
            // An output that is just an input has no memory of its own.
            for (const Tensor& input : bound) {
                if (input.data.get() == output.data.get()) output.data = input.data;
            }
        }
    });
    return outputs;
}

std::vector<OperatorTime> OnnxSession::profile(const std::function<void()>& work) {
    const os::PrivateFolder folder;
    Ort::RunOptions options;
    options.EnableProfiling((folder.path() / "profile").c_str());
    profiling = &options;
    const std::shared_ptr<void> until_it_returns(nullptr, [](void* /*nothing*/) { profiling = nullptr; });
    work();

    std::map<std::string, OperatorTime> by_name;
    os::list_folder(folder.path(), [&](const std::filesystem::path& file) {
        if (file.extension() != ".json") return;
        for (const auto& event : nlohmann::json::parse(os::read_text(folder.path() / file, max_model_bytes))) {
            if (event.value("cat", "") != "Node") continue;
            const std::string name = event.at("args").value("op_name", "");
            OperatorTime& time = by_name.try_emplace(name, OperatorTime{name}).first->second;
            ++time.calls;
            time.total_ms += event.value("dur", 0.0) / 1000;
        }
    });
    std::vector<OperatorTime> times;
    times.reserve(by_name.size());
    for (const auto& [name, time] : by_name) times.push_back(time);
    std::ranges::stable_sort(times, std::greater(), &OperatorTime::total_ms);
    return times;
}

std::map<std::string, int> OnnxSession::operators_on(const std::string& provider) const {
    std::map<std::string, int> counts;
    for (const auto& part : session_.GetEpGraphAssignmentInfo()) {
        if (part.GetEpName() != provider + "ExecutionProvider") continue;
        for (const auto& node : part.GetNodes()) ++counts[node.GetOperatorType()];
    }
    return counts;
}

void OnnxSession::stop_waiting() { run_options_.AddConfigEntry("disable_synchronize_execution_providers", "1"); }

}  // namespace sconce::onnx
