sconce_unit(USES backend)
target_link_libraries(sconce_libtorch PUBLIC dependency::torch)
if(SCONCE_WITH_CUDA)
    target_link_libraries(sconce_libtorch PRIVATE dependency::torch_cuda)
endif()

# at::parallel_for is an OpenMP region in a header, and runs on the OpenMP library that LibTorch brings.
set_source_files_properties(libtorch.cpp PROPERTIES COMPILE_OPTIONS $<IF:$<BOOL:${MSVC}>,/openmp,-fopenmp>)
if(MSVC)
    sconce_link_torch_openmp(sconce_libtorch)
else()
    file(GLOB torch_openmp ${SCONCE_LIBTORCH}/lib/libgomp*.so*)
    target_link_libraries(sconce_libtorch PRIVATE $<IF:$<BOOL:${torch_openmp}>,${torch_openmp},gomp>)
endif()
