# The doctor's built-in model, as an array's initialiser.
set(probe ${PROJECT_SOURCE_DIR}/models/probe.pt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${probe})
file(READ ${probe} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${bytes}")
file(CONFIGURE OUTPUT probe.inc CONTENT "${bytes}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../src/front/doctor/*.cpp)
add_library(sconce SHARED ${sources})
target_include_directories(sconce PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_library(Sconce::sconce ALIAS sconce)
target_link_libraries(sconce PUBLIC sconce_header PRIVATE sconce_front)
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
