sconce_unit(network SOURCES archive.cpp audit.cpp fusion.cpp inlining.cpp libtorch.cpp model_file.cpp operators.cpp
                            profile.cpp retarget.cpp tensors.cpp torchscript.cpp
            CUDA kernels.cu USES memory PRIVATE dependency::torch dependency::zlib)
include(network/package/package.cmake OPTIONAL)
