sconce_unit(USES backend PRIVATE sconce_cpu sconce_libtorch dependency::json)
if(SCONCE_WITH_CUDA)
    target_link_libraries(sconce_torchscript PRIVATE dependency::cuda_libraries)
endif()
