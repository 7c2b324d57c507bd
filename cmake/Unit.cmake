# sconce_unit(NAME SOURCES ... [CUDA ...] [USES unit...] [PRIVATE dependency...]) makes sconce_NAME from src/NAME.
#
# A unit's headers are reached through an include folder that holds only that unit, so including one that is not
# among USES fails to compile.
function(sconce_unit name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;CUDA;USES;PRIVATE")
    if(SCONCE_WITH_CUDA AND arg_CUDA)
        list(APPEND arg_SOURCES ${arg_CUDA})
        list(APPEND arg_PRIVATE dependency::cudart)
    endif()
    list(TRANSFORM arg_SOURCES PREPEND ${name}/)
    list(TRANSFORM arg_USES PREPEND sconce_)
    add_library(sconce_${name} STATIC ${arg_SOURCES})
    target_link_libraries(sconce_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})

    set(view ${PROJECT_BINARY_DIR}/units/${name})
    file(MAKE_DIRECTORY ${view})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${view}/${name} RESULT link_error SYMBOLIC)
    if(link_error) # Windows allows links only to some users
        set(view ${CMAKE_CURRENT_SOURCE_DIR})
    endif()
    target_include_directories(sconce_${name} PUBLIC ${view})
endfunction()

# Exports the symbols that match `pattern`, and not even the C++ library's templates besides.
function(sconce_export_only target pattern)
    target_compile_definitions(${target} PRIVATE SCONCE_BUILDING)
    if(NOT WIN32)
        set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
        file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
        target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete LINKER:-z,defs)
    endif()
endfunction()
