# Makes dependency::torch and, with CUDA, dependency::torch_cuda. LibTorch's own CMake package is not used, because
# that of a CUDA build fails without a CUDA toolkit.
if(DEFINED ENV{SCONCE_LIBTORCH})
    cmake_path(SET with_slashes "$ENV{SCONCE_LIBTORCH}")
    set(SCONCE_LIBTORCH "${with_slashes}" CACHE PATH "LibTorch's folder, with include/ and lib/" FORCE)
endif()
if(NOT EXISTS "${SCONCE_LIBTORCH}/include/ATen/ATen.h")
    message(FATAL_ERROR "There is no LibTorch at \"${SCONCE_LIBTORCH}\". Run tools/dev build, which installs it, or "
                        "set SCONCE_LIBTORCH to the folder that holds its include/ and lib/.")
endif()
if(MSVC)
    include(MsvcLibTorch)
endif()

function(sconce_torch_library target name)
    find_library(file ${name} PATHS ${SCONCE_LIBTORCH}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
    target_link_libraries(${target} INTERFACE ${file})
endfunction()

add_library(dependency::torch INTERFACE IMPORTED GLOBAL)
target_include_directories(dependency::torch INTERFACE ${SCONCE_LIBTORCH}/include
                           ${SCONCE_LIBTORCH}/include/torch/csrc/api/include)
if(MSVC) # its headers cause warnings inside the standard library's, and one that comes too late to be known as theirs
    target_compile_definitions(dependency::torch INTERFACE _STL_EXTRA_DISABLED_WARNINGS=4267)
    target_compile_options(dependency::torch INTERFACE $<$<COMPILE_LANGUAGE:CXX>:/wd4702>)
endif()
if(SCONCE_SANITIZE) # this check needs type information that LibTorch does not export
    target_compile_options(dependency::torch INTERFACE -fno-sanitize=vptr)
endif()
sconce_torch_library(dependency::torch torch_cpu)
sconce_torch_library(dependency::torch c10)
# Each of the wheel's libraries finds its own needs when it is loaded; the linker need not.
target_link_options(dependency::torch INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)

set(SCONCE_WITH_CUDA OFF)
find_program(SCONCE_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
find_library(torch_cuda_file torch_cuda PATHS ${SCONCE_LIBTORCH}/lib NO_DEFAULT_PATH NO_CACHE)
if(NOT SCONCE_CUDA)
    set(why_cpu_only "SCONCE_CUDA is off")
elseif(NOT SCONCE_NVCC)
    set(why_cpu_only "nvcc was not found")
elseif(NOT torch_cuda_file)
    set(why_cpu_only "this LibTorch has no CUDA")
else()
    set(SCONCE_WITH_CUDA ON)
endif()

if(NOT SCONCE_WITH_CUDA)
    if(SCONCE_CUDA STREQUAL "ON")
        message(FATAL_ERROR "SCONCE_CUDA is ON, but ${why_cpu_only}.")
    endif()
    message(NOTICE "Sconce: this build is CPU-only, because ${why_cpu_only}.")
    return()
endif()

# Machine code for each generation, and PTX for those to come. Blackwell needs CUDA 12.8.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
    execute_process(COMMAND ${SCONCE_NVCC} --list-gpu-arch OUTPUT_VARIABLE known_architectures)
    set(architectures 75-real 80-real 86-real 90)
    if(known_architectures MATCHES compute_120)
        list(APPEND architectures 100-real 120-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures")
endif()
set(CMAKE_CUDA_COMPILER ${SCONCE_NVCC} CACHE FILEPATH "nvcc")
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's does not know nvcc's flag
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
find_package(CUDAToolkit REQUIRED)
message(NOTICE "Sconce: building the CUDA ${CUDAToolkit_VERSION} path for ${CMAKE_CUDA_ARCHITECTURES}.")

# The runtime must be the one that LibTorch uses. The wheel brings its own, so the build runs without the toolkit.
file(GLOB wheel_cudart ${SCONCE_LIBTORCH}/../nvidia/*/lib/libcudart.so.*)
file(GLOB torch_cudart ${wheel_cudart} ${SCONCE_LIBTORCH}/lib/cudart64_*.dll)
if(torch_cudart AND NOT torch_cudart MATCHES "(\\.so\\.|64_)${CUDAToolkit_VERSION_MAJOR}(\\.dll)?$")
    message(FATAL_ERROR "nvcc is CUDA ${CUDAToolkit_VERSION}, but LibTorch uses ${torch_cudart}. Set SCONCE_LIBTORCH "
                        "to a LibTorch for that CUDA, or configure with -DSCONCE_CUDA=OFF. After a change of "
                        "toolkit, delete ${PROJECT_BINARY_DIR}.")
endif()
add_library(dependency::cudart INTERFACE IMPORTED GLOBAL)
target_include_directories(dependency::cudart INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(dependency::cudart INTERFACE $<IF:$<BOOL:${wheel_cudart}>,${wheel_cudart},CUDA::cudart>)

# So must cuDNN, cuBLASLt and NVRTC. cuDNN is no part of the toolkit, and Windows' LibTorch has only its DLL.
find_path(SCONCE_CUDNN_INCLUDE cudnn_graph.h HINTS ${SCONCE_LIBTORCH}/../nvidia/cudnn/include ${CUDAToolkit_INCLUDE_DIRS}
          ENV CUDNN_PATH PATH_SUFFIXES include DOC "The folder of cuDNN 9's headers")
if(NOT SCONCE_CUDNN_INCLUDE)
    message(FATAL_ERROR "cuDNN 9's headers were not found. Run: pip install --target FOLDER --no-deps "
                        "nvidia-cudnn-cu${CUDAToolkit_VERSION_MAJOR}, and set CUDNN_PATH to FOLDER/nvidia/cudnn.")
endif()
add_library(dependency::cuda_libraries INTERFACE IMPORTED GLOBAL)
target_include_directories(dependency::cuda_libraries INTERFACE ${SCONCE_CUDNN_INCLUDE})
if(MSVC)
    sconce_import_library(dependency::cuda_libraries INTERFACE cudnn64_9)
    target_link_libraries(dependency::cuda_libraries INTERFACE CUDA::cublasLt CUDA::nvrtc)
else()
    foreach(name cudnn cublasLt nvrtc)
        file(GLOB brought ${SCONCE_LIBTORCH}/../nvidia/*/lib/lib${name}.so.* ${SCONCE_LIBTORCH}/lib/lib${name}.so.*)
        if(NOT brought)
            unset(brought)
            find_library(brought ${name} HINTS ${CUDAToolkit_LIBRARY_DIR} NO_CACHE REQUIRED)
        endif()
        target_link_libraries(dependency::cuda_libraries INTERFACE ${brought})
    endforeach()
endif()

# Nothing names a symbol of torch_cuda's operators, and a linker that drops it leaves no CUDA at all.
add_library(dependency::torch_cuda INTERFACE IMPORTED GLOBAL)
target_link_options(dependency::torch_cuda INTERFACE $<$<PLATFORM_ID:Linux>:LINKER:--no-as-needed>)
if(MSVC) # at::cuda::warp_size(), which PyTorch's own extensions name for this purpose
    target_link_options(dependency::torch_cuda INTERFACE "/INCLUDE:?warp_size@cuda@at@@YAHXZ")
endif()
sconce_torch_library(dependency::torch_cuda torch_cuda)
sconce_torch_library(dependency::torch_cuda c10_cuda)
target_link_libraries(dependency::torch_cuda INTERFACE dependency::torch dependency::cudart dependency::cuda_libraries)
