sconce_unit(network SOURCES archive.cpp audit.cpp built_in.cpp image_form.cpp inlining.cpp libtorch.cpp model_file.cpp
                            operators.cpp output_sources.cpp profile.cpp
                            retarget.cpp tensors.cpp torchscript.cpp zip.cpp cpu/layer.cpp
                            rewrites/convolution.cpp rewrites/elementwise.cpp rewrites/endings.cpp rewrites/layers.cpp
                            rewrites/linear.cpp rewrites/max_pool.cpp rewrites/outline.cpp rewrites/pointwise.cpp
                            rewrites/rewrites.cpp rewrites/splice.cpp rewrites/upsample_concat.cpp rewrites/windows.cpp
            CUDA kernels.cu USES memory PRIVATE dependency::torch dependency::zlib)

# Only these two files may hold instructions that some x86-64 processors lack. One is chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_sources(sconce_network PRIVATE network/cpu/avx2.cpp network/cpu/avx512.cpp)
    set_source_files_properties(network/cpu/layer.cpp PROPERTIES COMPILE_DEFINITIONS SCONCE_WITH_AVX)
    if(MSVC)
        set_source_files_properties(network/cpu/avx2.cpp PROPERTIES COMPILE_OPTIONS /arch:AVX2)
        set_source_files_properties(network/cpu/avx512.cpp PROPERTIES COMPILE_OPTIONS /arch:AVX512)
    else()
        set_source_files_properties(network/cpu/avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
        set_source_files_properties(network/cpu/avx512.cpp PROPERTIES COMPILE_OPTIONS "-mavx512f;-mfma")
    endif()
endif()
include(network/package/package.cmake)
