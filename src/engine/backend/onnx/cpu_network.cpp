#include <algorithm>

#include "onnx/networks.hpp"
#include "onnx/rewrites.hpp"

namespace sconce::onnx {
namespace {

OrtStatus* ORT_API_CALL append_to_text(void* text, const void* bytes, std::size_t count) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
    return nullptr;
}

/// The model after ONNX Runtime's basic optimisations. They fold constants, padding and batch norm, so that the
/// rewrites meet one form of each layer, whatever exported it.
std::string simplify(const Contents& contents, const BuildOptions& build) {
    std::string simple;
    call_runtime(SCONCE_ERROR_MODEL, "it cannot be simplified: ", [&] {
        Ort::SessionOptions options = contents.options(build.settings, build.device);
        // That one would put a reshape between a linear layer and what follows it.
        options.AddConfigEntry("optimization.disable_specified_optimizers", "MatMulAddFusion");
        Ort::Env& runtime = environment(contents.source.log, contents.source.name);
        Ort::ModelCompilationOptions job(runtime, options);
        job.SetGraphOptimizationLevel(ORT_ENABLE_BASIC);
        job.SetInputModelFromBuffer(contents.source.bytes.data(), contents.source.bytes.size());
        job.SetOutputModelWriteFunc(append_to_text, &simple);
        Ort::ThrowOnError(Ort::CompileModel(runtime, job));
    });
    return simple;
}

/// The lanes share its one session.
class CpuNetwork final : public OnnxNetwork {
public:
    CpuNetwork(const Contents& contents, const BuildOptions& build) : OnnxNetwork(contents.model) {
        const ModelSource& source = contents.source;
        if (!build.tuned) {
            session_.emplace(source, source.bytes, contents.options(build.settings, build.device), build.device);
            return;
        }
        lend_pool(build.device);
        Rewritten rewritten = rewrite(simplify(contents, build), source.name, build.left_out);
        Ort::SessionOptions options = Contents{source, {}, {}}.options(build.settings, build.device);
        operators_ = register_steps(std::move(rewritten.steps), options);
        session_.emplace(source, rewritten.model, options, build.device);
        rewrites_ = rewritten.counts;
        channels_last_ = rewritten.takes_channels_last;
    }

    std::string engine() const override { return "onnxruntime"; }
    bool channels_last() const override { return channels_last_; }
    Counts rewrites() const override { return rewrites_; }

private:
    Tensors run_session(const Tensors& inputs) const override {
        if (!channels_last_) return session_->run(inputs);
        Tensors moved = inputs;
        for (Shape* axes : {&moved[0].shape, &moved[0].strides})
            std::rotate(axes->begin() + 1, axes->begin() + 2, axes->end());
        return session_->run(moved);
    }

    std::shared_ptr<void> operators_;  ///< They outlive the session.
    std::optional<OnnxSession> session_;
    Counts rewrites_;
    bool channels_last_ = false;
};

}  // namespace

std::unique_ptr<Network> build_for_cpu(const Contents& contents, const BuildOptions& options) {
    return std::make_unique<CpuNetwork>(contents, options);
}

}  // namespace sconce::onnx
