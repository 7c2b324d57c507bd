sconce_unit(base SOURCES encoding.cpp error.cpp frame.cpp geometry.cpp json.cpp letters.cpp pixel_format.cpp sha256.cpp
                         tensor.cpp text.cpp
            USES header PRIVATE dependency::json)

set(os_sources child.cpp installation.cpp library.cpp mapping.cpp pages.cpp private_folder.cpp process.cpp)
if(WIN32)
    list(TRANSFORM os_sources PREPEND windows/)
    sconce_unit(os SOURCES engine_library.cpp file.cpp ${os_sources} windows/imports.cpp windows/win32.cpp
                USES base PRIVATE advapi32 cfgmgr32 shell32)
else()
    list(TRANSFORM os_sources PREPEND linux/)
    sconce_unit(os SOURCES engine_library.cpp file.cpp ${os_sources}
                USES base PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
endif()
if(SCONCE_FRONT_ONLY)
    return()
endif()

include(recipe/recipe.cmake)
include(image/image.cmake)

sconce_unit(memory SOURCES cpu_device.cpp device.cpp host_pool.cpp launch.cpp CUDA cuda/device.cpp cuda/stream.cpp
            USES base os PRIVATE dependency::torch)
if(SCONCE_WITH_CUDA)
    target_link_libraries(sconce_memory PRIVATE dependency::torch_cuda)
    target_compile_definitions(sconce_memory PUBLIC SCONCE_WITH_CUDA)
else()
    target_sources(sconce_memory PRIVATE memory/no_cuda.cpp)
endif()
# at::parallel_for is an OpenMP region in a header, and runs on the OpenMP library that LibTorch brings.
set_source_files_properties(memory/launch.cpp PROPERTIES COMPILE_OPTIONS $<IF:$<BOOL:${MSVC}>,/openmp,-fopenmp>)
if(MSVC)
    sconce_link_torch_openmp(sconce_memory)
elseif(SCONCE_LINK_ENGINE)
    file(GLOB torch_openmp ${SCONCE_LIBTORCH}/lib/libgomp*.so*)
    target_link_libraries(sconce_memory PRIVATE $<IF:$<BOOL:${torch_openmp}>,${torch_openmp},gomp>)
endif()

include(preprocess/preprocess.cmake)
include(network/network.cmake)
include(task/task.cmake)
include(runtime/runtime.cmake)

if(SCONCE_LINK_ENGINE)
    add_library(sconce_engine SHARED runtime/engine.cpp)
    set_target_properties(sconce_engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SCONCE_ENGINE_FOLDER})
    sconce_version_resource(sconce_engine sconce_engine.dll "Sconce engine")
else()
    add_library(sconce_engine OBJECT runtime/engine.cpp)
endif()
target_link_libraries(sconce_engine PRIVATE sconce_runtime dependency::json)
list(JOIN CMAKE_CUDA_ARCHITECTURES "," built_architectures)
target_compile_definitions(sconce_engine PRIVATE SCONCE_ARCHITECTURES="${built_architectures}")
sconce_export_only(sconce_engine sconce_engine_connect)
# The older kind of run path comes before LD_LIBRARY_PATH, which a host may have pointed at a LibTorch of its own.
target_link_options(sconce_engine PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)

if(MSVC)
    sconce_gather_engine_dlls(${SCONCE_ENGINE_FOLDER})
endif()

add_executable(sconce_worker worker/main.cpp)
target_link_libraries(sconce_worker PRIVATE sconce_os Threads::Threads)
set_target_properties(sconce_worker PROPERTIES OUTPUT_NAME sconce-worker RUNTIME_OUTPUT_DIRECTORY ${SCONCE_ENGINE_FOLDER})
sconce_version_resource(sconce_worker sconce-worker.exe "Sconce worker")
