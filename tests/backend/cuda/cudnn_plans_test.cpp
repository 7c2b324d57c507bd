// cuDNN can plan for a GPU that is only described to it. So the real library judges the graphs, without a GPU.
#include <gtest/gtest.h>

#include <set>

#include "torchscript/rewrites/cuda/cudnn_descriptor.hpp"
#include "torchscript/rewrites/cuda/layer_plans.hpp"

namespace sconce::rewrites {
namespace {

constexpr std::string_view h100 = R"({"deviceName": "NVIDIA H100", "deviceVer": 900, "driverVer": 13000,
    "multiProcessorCount": 132, "warpSize": 32, "maxCtasPerSM": 32, "maxThreadsPerSM": 2048, "maxThreadsPerBlock": 1024,
    "maxRegistersPerSM": 65536, "regsPerBlock": 65536, "maxSharedMemoryPerBlock": 49152,
    "maxSharedMemoryPerBlockOptin": 232448, "reservedSharedMemoryPerBlock": 1024, "l2CacheSize": 52428800,
    "totalGlobalMem": 85000000000, "smClockRateKHz": 1980000, "memClockRateKHz": 2619000,
    "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535], "supportCoopLaunch": 1,
    "isTccDriver": 0, "pciDeviceId": 0, "cudaDeviceId": 0})";

int graphs_accepted = 0;

cudnnBackendDescriptor_t described_gpu() {
    static const Descriptor gpu = Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
                                      .set_all(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, h100)
                                      .finalize();
    return gpu.raw();
}

LayerShape layer(std::int64_t inputs, std::int64_t outputs, int size, Nonlinearity::Kind function) {
    const cpu::Window window{.size = size, .padding = size / 2};
    return {.half = true,
            .input = {1, inputs, 40, 48},
            .weight = {outputs, inputs, size, size},
            .output = {1, outputs, 40, 48},
            .down = window,
            .across = window,
            .has_bias = true,
            .epilogue = {{function, 0.1F}}};
}

std::set<std::string> names_of(const LayerShape& shape) {
    std::set<std::string> names;
    for (const auto& plan : cudnn_plans(nullptr, shape, {})) names.insert(plan->name);
    return names;
}

TEST(CudnnPlans, TheUsualLayersHaveSeveralToChooseFrom) {
    LayerShape residual = layer(64, 64, 3, Nonlinearity::relu);
    residual.has_residual = true;
    LayerShape bare = layer(64, 256, 1, Nonlinearity::none);
    bare.has_bias = false;
    LayerShape depthwise = layer(96, 96, 5, Nonlinearity::none);
    depthwise.weight[1] = 1;
    depthwise.has_bias = false;
    LayerShape stem = layer(4, 64, 7, Nonlinearity::relu);
    stem.down.stride = 2;
    stem.output[2] = 20;
    for (const LayerShape& shape : {residual, bare, depthwise, stem})
        EXPECT_GE(names_of(shape).size(), 2U) << join(shape.weight, "x");
    stem.output[3] = 24;
    EXPECT_TRUE(names_of(stem).empty()) << "cuDNN checks the sizes, so the two axes have not changed places";
}

TEST(CudnnPlans, Fp32TakesNoneOfTheEnginesThatTf32Prefers) {
    LayerShape shape = layer(64, 128, 3, Nonlinearity::relu);
    shape.half = false;
    const std::set<std::string> exact = names_of(shape);
    shape.tf32 = true;
    const LibraryPlans fast = cudnn_plans(nullptr, shape, {});
    ASSERT_FALSE(exact.empty() || fast.empty());
    EXPECT_FALSE(exact.contains(fast[0]->name));
}

/// Their engines are compiled, and then loaded by the driver. So without one, only the graphs can be judged.
TEST(CudnnPlans, EveryEpilogueIsAGraphThatCudnnAccepts) {
    for (const auto function :
         {Nonlinearity::leaky_relu, Nonlinearity::sigmoid, Nonlinearity::silu, Nonlinearity::gelu}) {
        for (const bool residual_last : {false, true}) {
            LayerShape shape = layer(32, 32, 3, function);
            shape.has_residual = true;
            shape.epilogue.residual_last = residual_last;
            const int before = graphs_accepted;
            cudnn_plans(nullptr, shape, {"none of them", ""});
            EXPECT_EQ(graphs_accepted, before + 1) << function;
        }
    }
}

TEST(CudnnPlans, APlanComesBackFromWhatWasSavedOrElseByItsName) {
    const LayerShape shape = layer(64, 128, 3, Nonlinearity::relu);
    const std::shared_ptr<LibraryPlan> chosen = cudnn_plans(nullptr, shape, {}).at(1);
    for (const std::string& saved : {chosen->saved(), std::string("damaged"), std::string()}) {
        const int before = graphs_accepted;
        const LibraryPlans again = cudnn_plans(nullptr, shape, {chosen->name, saved});
        ASSERT_EQ(again.size(), 1U);
        EXPECT_EQ(again[0]->saved(), chosen->saved());
        EXPECT_EQ(graphs_accepted == before, saved == chosen->saved());
    }
}

}  // namespace
}  // namespace sconce::rewrites

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" decltype(cudnnBackendSetAttribute) __real_cudnnBackendSetAttribute;

/// Gives the description wherever a handle would stand for the GPU.
extern "C" cudnnStatus_t __wrap_cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                                         cudnnBackendAttributeName_t name,
                                                         cudnnBackendAttributeType_t type, std::int64_t count,
                                                         const void* values) {
    const auto describe = [&](cudnnBackendAttributeName_t as) {
        cudnnBackendDescriptor_t gpu = sconce::rewrites::described_gpu();
        return __real_cudnnBackendSetAttribute(descriptor, as, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                               static_cast<const void*>(&gpu));
    };
    if (name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE) return CUDNN_STATUS_SUCCESS;
    if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE) return describe(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
    if (name == CUDNN_ATTR_ENGINEHEUR_MODE) {
        ++sconce::rewrites::graphs_accepted;
        describe(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
    }
    return __real_cudnnBackendSetAttribute(descriptor, name, type, count, values);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
