// cuBLASLt does nothing without a GPU but hold descriptions. A stand-in reads those as its manual says.
#include <cublasLt.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "torchscript/rewrites/cuda/layer_plans.hpp"

namespace sconce::rewrites {
namespace {

template <class T>
T setting(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name) {
    T value{};
    EXPECT_EQ(cublasLtMatmulDescGetAttribute(operation, name, static_cast<void*>(&value), sizeof(T), nullptr),
              CUBLAS_STATUS_SUCCESS);
    return value;
}

/// By columns.
struct Matrix {
    Matrix(const void* values, cublasLtMatrixLayout_t layout) : data(static_cast<const float*>(values)) {
        for (const auto& [name, size] : {std::pair(CUBLASLT_MATRIX_LAYOUT_ROWS, &rows),
                                         {CUBLASLT_MATRIX_LAYOUT_COLS, &columns},
                                         {CUBLASLT_MATRIX_LAYOUT_LD, &step}})
            EXPECT_EQ(cublasLtMatrixLayoutGetAttribute(layout, name, size, sizeof *size, nullptr),
                      CUBLAS_STATUS_SUCCESS);
    }

    float at(std::int64_t row, std::int64_t column) const { return data[column * step + row]; }

    const float* data;
    std::int64_t rows = 0, columns = 0, step = 0;
};

LayerShape two_rows_from_three_to_two(Nonlinearity::Kind function) {
    return {.input = {2, 3, 1, 1},
            .weight = {2, 3, 1, 1},
            .output = {2, 2, 1, 1},
            .has_bias = true,
            .has_residual = true,
            .epilogue = {{function}}};
}

TEST(CublasPlans, ALinearLayerAddsItsBiasAndResidualBeforeItsFunction) {
    std::array<float, 6> input{1, 2, 3, 4, 5, 6}, weight{1, 0, 10, 0, -1, 0};
    std::array<float, 2> bias{100, 1};
    std::array<float, 4> residual{0.5F, 7, 0.25F, 1}, output{};
    const LibraryPlans plans = cublas_plans(nullptr, two_rows_from_three_to_two(Nonlinearity::relu), {});
    ASSERT_EQ(plans.size(), 1U);
    plans[0]->run(nullptr, nullptr,
                  {input.data(), weight.data(), bias.data(), residual.data(), output.data(), nullptr});
    EXPECT_EQ(output, (std::array<float, 4>{131.5F, 6, 164.25F, 0}));
}

TEST(CublasPlans, ThereAreNoneForWhatItWouldOnlyComeNear) {
    LayerShape shape = two_rows_from_three_to_two(Nonlinearity::gelu);
    EXPECT_TRUE(cublas_plans(nullptr, shape, {}).empty()) << "its GELU is too rough for FP32";
    shape.half = true;
    EXPECT_FALSE(cublas_plans(nullptr, shape, {}).empty());
    shape.epilogue.residual_last = true;
    EXPECT_TRUE(cublas_plans(nullptr, shape, {}).empty());
}

}  // namespace
}  // namespace sconce::rewrites

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, readability-named-parameter): the linker's
// names
extern "C" cublasStatus_t __wrap_cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                                                cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                                cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                                                cublasLtMatmulPreference_t, int,
                                                                cublasLtMatmulHeuristicResult_t* found, int* count) {
    EXPECT_EQ(sconce::rewrites::setting<cublasComputeType_t>(operation, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE),
              CUBLAS_COMPUTE_32F);
    *found = {};
    *count = 1;
    return CUBLAS_STATUS_SUCCESS;
}

/// D = ReLU(alpha * transposed(A) * B + beta * C + bias), with a bias for each row of D.
extern "C" cublasStatus_t __wrap_cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const float* alpha,
                                                const void* a, cublasLtMatrixLayout_t of_a, const void* b,
                                                cublasLtMatrixLayout_t of_b, const float* beta, const void* c,
                                                cublasLtMatrixLayout_t of_c, float* d, cublasLtMatrixLayout_t of_d,
                                                const cublasLtMatmulAlgo_t*, void*, std::size_t, cudaStream_t) {
    using namespace sconce::rewrites;
    const Matrix left(a, of_a), right(b, of_b), added(c, of_c), result(d, of_d);
    if (setting<cublasOperation_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA) != CUBLAS_OP_T ||
        setting<cublasOperation_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB) != CUBLAS_OP_N ||
        setting<cublasLtEpilogue_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE) != CUBLASLT_EPILOGUE_RELU_BIAS ||
        left.rows != right.rows || left.columns != result.rows || right.columns != result.columns)
        return CUBLAS_STATUS_INVALID_VALUE;
    const auto* bias = setting<const float*>(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
    for (std::int64_t column = 0; column < result.columns; ++column) {
        for (std::int64_t row = 0; row < result.rows; ++row) {
            float sum = *beta * added.at(row, column) + bias[row];
            for (std::int64_t k = 0; k < left.rows; ++k) sum += *alpha * left.at(k, row) * right.at(k, column);
            d[column * result.step + row] = std::max(sum, 0.0F);
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, readability-named-parameter)
