# The calls to cuDNN and cuBLASLt, as far as they go without a GPU.
if(SCONCE_WITH_CUDA AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_executable(library_plan_tests cuda/cublas_plans_test.cpp cuda/cudnn_plans_test.cpp)
    target_link_libraries(library_plan_tests PRIVATE sconce_torchscript sconce_cpu dependency::cuda_libraries dependency::cudart dependency::gtest)
    target_link_options(library_plan_tests PRIVATE LINKER:--as-needed
                        LINKER:--wrap=cudnnBackendSetAttribute,--wrap=cublasLtMatmul,--wrap=cublasLtMatmulAlgoGetHeuristic)
    add_test(NAME library_plans COMMAND library_plan_tests --gtest_brief=1)
endif()
