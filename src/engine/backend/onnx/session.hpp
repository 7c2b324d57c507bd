// One ONNX Runtime session, on one device and stream.
#pragma once

#include <memory>

#include "onnx/external_data.hpp"
#include "onnx/runtime.hpp"

namespace sconce::onnx {

/// Options for the CPU provider, with Sconce's memory and threads. A GPU's providers are added to them.
/// `data` must last until the session has been made.
Ort::SessionOptions session_options(const Settings& settings, Device& device, const ExternalData& data,
                                    const std::string& folder);

class OnnxSession {
public:
    /// Fails with the cause in the model's own terms, where it is a known one.
    OnnxSession(const ModelSource& source, std::string_view model, const Ort::SessionOptions& options, Device& device);

    /// Converts the inputs to the types that the model declares, and binds them and the outputs in the device's memory.
    /// It may be called from several threads at once.
    Tensors run(const Tensors& inputs) const;

    /// Times the operators of the calls to run() that `work` makes on this thread.
    static std::vector<OperatorTime> profile(const std::function<void()>& work);

    /// The operators that a provider runs, such as "CPU", "CUDA" or "Tensorrt". The options must have asked for that.
    std::map<std::string, int> operators_on(const std::string& provider) const;

    /// From now on run() returns once its work is on the stream.
    void stop_waiting();

private:
    struct GraphInput {
        std::string name;
        Type type;
    };

    mutable Ort::Session session_{nullptr};  ///< Its Run() changes nothing, but is not const.
    Ort::RunOptions run_options_;
    const OrtMemoryInfo* memory_;
    std::vector<GraphInput> inputs_;
    std::vector<std::string> outputs_;
};

[[noreturn]] void refuse_operators(const std::string& model, std::string_view operators);

}  // namespace sconce::onnx
