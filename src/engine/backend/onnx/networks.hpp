#pragma once

#include "onnx/session.hpp"

namespace sconce::onnx {

/// An ONNX file, with all that it names.
struct Contents {
    ModelSource source;
    Model model;
    ExternalData data;

    /// For the CPU provider, with the model's external data and operator libraries.
    Ort::SessionOptions options(const Settings& settings, Device& device) const;
};

/// What is the same on every device.
class OnnxNetwork : public Network {
public:
    explicit OnnxNetwork(const Model& model);

    Type image_type() const override { return inputs_[0].type == Type::float16 ? Type::float16 : Type::float32; }
    Tensors run(const Tensors& inputs, OutputForm form) const override;

    std::vector<OperatorTime> profile(Stream& /*stream*/, const std::function<void()>& work) const override {
        return OnnxSession::profile(work);
    }

private:
    virtual Tensors run_session(const Tensors& inputs) const = 0;

    /// Against the file's own inputs, whatever a rewrite has made of them.
    void check(const Tensors& inputs) const;

    struct Declared {
        std::string name;
        Type type;
        Shape shape;  ///< Empty if the file gives none.
    };
    std::vector<Declared> inputs_;
};

std::unique_ptr<Network> build_for_cpu(const Contents& contents, const BuildOptions& options);

/// With engine=tensorrt it is TensorRT's once the options have the inputs' ranges, and until then CUDA's.
std::unique_ptr<Network> build_for_gpu(const Contents& contents, const BuildOptions& options);

}  // namespace sconce::onnx
