add_library(sconce SHARED
    admission.cpp boundary.cpp buffers.cpp callback_thread.cpp deadlines.cpp engine.cpp export_library.cpp
    export_model.cpp export_result.cpp export_run.cpp handles.cpp loan.cpp log.cpp model.cpp options.cpp pictures.cpp
    request.cpp result.cpp ticket.cpp)
add_library(Sconce::sconce ALIAS sconce)
target_link_libraries(sconce PUBLIC sconce_header
                      PRIVATE sconce_base sconce_os dependency::json dependency::spdlog Threads::Threads)
set_source_files_properties(export_library.cpp PROPERTIES COMPILE_DEFINITIONS
    "SCONCE_VERSION=\"${PROJECT_VERSION}\";SCONCE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
sconce_export_only(sconce sconce_*)
if(WIN32)
    set_target_properties(sconce PROPERTIES PREFIX "")
endif()
