sconce_unit(USES memory os EXCLUDE ^avx)

# Only these two files may hold instructions that some x86-64 processors lack. One is chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    target_sources(sconce_cpu PRIVATE avx2.cpp avx512.cpp)
    set_source_files_properties(layer.cpp processor.cpp PROPERTIES COMPILE_DEFINITIONS SCONCE_WITH_AVX)
    set_source_files_properties(avx2.cpp PROPERTIES COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/arch:AVX2,-mavx2;-mfma>")
    set_source_files_properties(avx512.cpp
                                PROPERTIES COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/arch:AVX512,-mavx512f;-mfma>")
endif()
