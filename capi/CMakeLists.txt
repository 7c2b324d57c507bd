file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(sconce SHARED ${sources})
add_library(Sconce::sconce ALIAS sconce)
target_link_libraries(sconce PUBLIC sconce_header PRIVATE sconce_session sconce_doctor sconce_learning dependency::json)
set_source_files_properties(export_library.cpp PROPERTIES COMPILE_DEFINITIONS
    "SCONCE_VERSION=\"${PROJECT_VERSION}\";SCONCE_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
sconce_export_only(sconce sconce_*)
sconce_version_resource(sconce sconce.dll "Sconce inference runtime")
if(WIN32)
    set_target_properties(sconce PROPERTIES PREFIX "")
    sconce_import_files(sconce)
else() # the doctor's calls stay in this copy of the library, if a host has loaded two
    target_link_options(sconce PRIVATE LINKER:-Bsymbolic-functions)
endif()
