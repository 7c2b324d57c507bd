sconce_add_folders()

if(SCONCE_LINK_ENGINE)
    add_library(sconce_engine SHARED entry_point.cpp)
    set_target_properties(sconce_engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SCONCE_ENGINE_FOLDER})
    sconce_version_resource(sconce_engine sconce_engine.dll "Sconce engine")
else()
    add_library(sconce_engine OBJECT entry_point.cpp)
endif()
target_link_libraries(sconce_engine PRIVATE sconce_serve dependency::json)
list(JOIN CMAKE_CUDA_ARCHITECTURES "," built_architectures)
target_compile_definitions(sconce_engine PRIVATE SCONCE_ARCHITECTURES="${built_architectures}")
sconce_export_only(sconce_engine sconce_engine_connect)
# The older kind of run path comes before LD_LIBRARY_PATH, which a host may have pointed at a LibTorch of its own.
target_link_options(sconce_engine PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--disable-new-dtags>)

if(MSVC)
    sconce_gather_engine_dlls(${SCONCE_ENGINE_FOLDER})
endif()
