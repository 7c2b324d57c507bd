sconce_unit(USES protocol)
if(SCONCE_WITH_CUDA)
    target_compile_definitions(sconce_memory PUBLIC SCONCE_WITH_CUDA)
endif()
