sconce_add_folders()

list(JOIN CMAKE_CUDA_ARCHITECTURES "," built_architectures)
add_library(sconce_entry_point OBJECT entry_point.cpp)
target_link_libraries(sconce_entry_point PUBLIC sconce_learn sconce_serve PRIVATE dependency::json)
target_compile_definitions(sconce_entry_point PRIVATE SCONCE_BUILDING SCONCE_ARCHITECTURES="${built_architectures}")

# sconce_engine_library(TARGET BACKEND...) links an engine with those back ends, and those that every engine has.
function(sconce_engine_library target)
    add_library(${target} SHARED backends.cpp)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SCONCE_ENGINE_FOLDER})
    sconce_version_resource(${target} ${target}.dll "Sconce engine")
    target_link_libraries(${target} PRIVATE sconce_entry_point sconce_onnx ${ARGN})
    sconce_export_only(${target} sconce_engine_connect)
    # The older kind of run path comes before LD_LIBRARY_PATH, which a host may have pointed at a LibTorch of its own.
    target_link_options(${target} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)
endfunction()

sconce_engine_library(sconce_engine sconce_aotinductor sconce_torchscript)
target_compile_definitions(sconce_engine PRIVATE SCONCE_WITH_LIBTORCH)

# For an installation without LibTorch, which runs ONNX models on the CPU.
sconce_engine_library(sconce_engine_onnx)

if(MSVC)
    sconce_gather_engine_dlls(${SCONCE_ENGINE_FOLDER})
endif()
