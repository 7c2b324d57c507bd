# sconce_cli_unit([USES unit...] [PRIVATE dependency...]) is a sconce_unit of the command line, which USES others of them.
# All may use base, os and the public API.
function(sconce_cli_unit)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "USES;PRIVATE")
    list(TRANSFORM arg_USES PREPEND cli_)
    sconce_unit(PREFIX cli_ USES base os ${arg_USES}
                PRIVATE Sconce::sconce dependency::json Threads::Threads ${arg_PRIVATE})
endfunction()

# The same, for a folder that is a command. See flags/command.hpp.
function(sconce_command)
    sconce_cli_unit(USES flags PRIVATE dependency::cli11 ${ARGN})
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
    set_property(GLOBAL APPEND PROPERTY SCONCE_COMMANDS ${name})
endfunction()

# Debian keeps stb's headers in a folder of their own, which serves a cross compiler too.
find_path(SCONCE_HEADER_stb stb_image_write.h HINTS ${SCONCE_DEPENDENCIES}/include /usr/include PATH_SUFFIXES stb REQUIRED)
add_library(dependency::stb INTERFACE IMPORTED GLOBAL)
target_include_directories(dependency::stb INTERFACE ${SCONCE_HEADER_stb})

sconce_add_folders()
get_property(commands GLOBAL PROPERTY SCONCE_COMMANDS)
list(JOIN commands ") X(" table)
file(CONFIGURE OUTPUT commands.inc CONTENT "#define SCONCE_COMMANDS(X) X(${table})\n")
list(TRANSFORM commands PREPEND sconce_cli_)

add_executable(sconce_cli main.cpp)
target_include_directories(sconce_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sconce_cli PRIVATE ${commands} Sconce::sconce dependency::cli11 dependency::json)
# The library has the name "sconce" among the targets, and on Windows for its debug file too.
set_target_properties(sconce_cli PROPERTIES OUTPUT_NAME sconce PDB_NAME sconce_cli)
add_dependencies(sconce_cli sconce_engine sconce_worker)
sconce_version_resource(sconce_cli sconce.exe "Sconce command line")
