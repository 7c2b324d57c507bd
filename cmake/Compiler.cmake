# Language levels, warnings, visibility and output folders for every target.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ${UNIX})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(SCONCE_WERROR "Treat warnings as errors" OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SCONCE_WERROR})

find_program(SCONCE_CCACHE ccache)
if(SCONCE_CCACHE AND NOT MSVC)
    foreach(language C CXX CUDA)
        set(CMAKE_${language}_COMPILER_LAUNCHER ${SCONCE_CCACHE})
    endforeach()
endif()

if(MSVC)
    include(Msvc)
else()
    # A fused multiply-add would move the last bit of Pillow's coefficients.
    set(flags -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>")
endif()

if(SCONCE_SANITIZE)
    add_compile_options(-fsanitize=${SCONCE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SCONCE_SANITIZE})
endif()

if(WIN32)
    # With this version the SDK declares nothing newer than Windows Server 2016.
    add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000002)
endif()

find_package(Threads REQUIRED)
