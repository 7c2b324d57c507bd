#include <cublasLt.h>

#include <optional>

#include "base/error.hpp"
#include "torchscript/rewrites/cuda/layer_plans.hpp"

namespace sconce::rewrites {
namespace {

void check_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        fail(SCONCE_ERROR_INFERENCE, "cuBLASLt failed: ", cublasLtGetStatusName(status));
}

/// cuBLASLt computes function(product + residual + bias). Its GELU is the one by tanh, which is within 5e-4 of the
/// exact one, and so is only for FP16.
std::optional<cublasLtEpilogue_t> epilogue_of(const LayerShape& shape) {
    const Nonlinearity::Kind function = shape.epilogue.function.kind;
    if (function == Nonlinearity::none) return shape.has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
    if (shape.has_residual && shape.epilogue.residual_last) return std::nullopt;
    if (function == Nonlinearity::relu) return shape.has_bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    if (function == Nonlinearity::gelu && shape.half)
        return shape.has_bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    return std::nullopt;
}

/// Its matrices are by columns, so rows of inputs times the weights' transpose become the transpose of each.
/// It is in plain storage, which needs no destroying.
struct LinearProduct {
    LinearProduct(const LayerShape& shape, cublasLtEpilogue_t epilogue) {
        const cudaDataType type = shape.half ? CUDA_R_16F : CUDA_R_32F;
        const auto describe = [type](cublasLtMatrixLayoutOpaque_t& matrix, const LayerShape::Sizes& sizes) {
            check_cublas(cublasLtMatrixLayoutInit(&matrix, type, static_cast<std::uint64_t>(sizes[1]),
                                                  static_cast<std::uint64_t>(sizes[0]), sizes[1]));
        };
        describe(weights, shape.weight);
        describe(inputs, shape.input);
        describe(outputs, shape.output);
        check_cublas(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));  // never TF32
        set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    }

    template <class T>
    void set(cublasLtMatmulDescAttributes_t name, const T& value) {
        check_cublas(cublasLtMatmulDescSetAttribute(&operation, name, static_cast<const void*>(&value), sizeof(T)));
    }

    cublasLtMatmulDescOpaque_t operation{};
    cublasLtMatrixLayoutOpaque_t weights{}, inputs{}, outputs{};
};

class CublasPlan final : public LibraryPlan {
public:
    CublasPlan(const LayerShape& shape, cublasLtEpilogue_t epilogue, const cublasLtMatmulHeuristicResult_t& found)
        : shape_(shape), epilogue_(epilogue), algorithm_(found.algo) {
        workspace_bytes = static_cast<std::int64_t>(found.workspaceSize);
    }

    void run(void* handle, void* stream, const LayerData& data) override {
        LinearProduct product(shape_, epilogue_);
        if (data.bias != nullptr) product.set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, data.bias);
        const float alpha = 1;
        const float beta = data.residual != nullptr ? 1.0F : 0.0F;
        check_cublas(cublasLtMatmul(static_cast<cublasLtHandle_t>(handle), &product.operation, &alpha, data.weight,
                                    &product.weights, data.input, &product.inputs, &beta,
                                    data.residual != nullptr ? data.residual : data.output, &product.outputs,
                                    data.output, &product.outputs, &algorithm_, data.workspace,
                                    static_cast<std::size_t>(workspace_bytes), static_cast<cudaStream_t>(stream)));
    }

private:
    LayerShape shape_;
    cublasLtEpilogue_t epilogue_;
    cublasLtMatmulAlgo_t algorithm_;
};

cublasLtMatmulPreferenceOpaque_t preference() {
    cublasLtMatmulPreferenceOpaque_t wanted{};
    check_cublas(cublasLtMatmulPreferenceInit(&wanted));
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t name, const auto& value) {
        check_cublas(cublasLtMatmulPreferenceSetAttribute(&wanted, name, &value, sizeof value));
    };
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{most_workspace_bytes});
    // The other ways to join a split sum round its parts to FP16, or add them in any order.
    set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    for (const auto name : {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
                            CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
        set(name, std::uint32_t{16});
    return wanted;
}

}  // namespace

LibraryPlans cublas_plans(void* handle, const LayerShape& shape, const WantedPlan& /*wanted*/) try {
    const std::optional<cublasLtEpilogue_t> epilogue = epilogue_of(shape);
    if (!epilogue) return {};
    LinearProduct product(shape, *epilogue);
    cublasLtMatmulPreferenceOpaque_t wanted = preference();
    std::array<cublasLtMatmulHeuristicResult_t, 8> found{};
    int count = 0;
    check_cublas(cublasLtMatmulAlgoGetHeuristic(static_cast<cublasLtHandle_t>(handle), &product.operation,
                                                &product.weights, &product.inputs, &product.outputs, &product.outputs,
                                                &wanted, static_cast<int>(found.size()), found.data(), &count));
    // One version of the library gives one GPU the same list each time, and at once.
    LibraryPlans plans;
    for (std::size_t rank = 0; rank < static_cast<std::size_t>(count); ++rank) {
        if (found[rank].state != CUBLAS_STATUS_SUCCESS) continue;
        plans.emplace_back(std::make_shared<CublasPlan>(shape, *epilogue, found[rank]))->name = cat("algorithm ", rank);
    }
    return plans;
} catch (const Error&) {
    return {};  // it has no algorithm for this product
}

}  // namespace sconce::rewrites
