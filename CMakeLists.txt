cmake_minimum_required(VERSION 3.25)
project(Sconce VERSION 0.1.0 LANGUAGES C CXX)

set(SCONCE_CUDA AUTO CACHE STRING "Build the CUDA path: ON, OFF, or AUTO where nvcc and a CUDA LibTorch are found")
set(SCONCE_SANITIZE "" CACHE STRING "A value for -fsanitize")
option(SCONCE_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SCONCE_LINK_ENGINE "Off: only compile the engine, for a compiler that cannot link LibTorch" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Compiler)
include(Dependencies)
include(LibTorch)
include(Unit)

add_library(sconce_header INTERFACE)
target_include_directories(sconce_header INTERFACE include)

add_subdirectory(src)
add_subdirectory(capi)
add_subdirectory(tools/cli)

if(SCONCE_TESTS)
    enable_testing()
    add_subdirectory(examples)
    if(SCONCE_LINK_ENGINE)
        add_subdirectory(tools/bench)
        add_subdirectory(tests)
    endif()
endif()
