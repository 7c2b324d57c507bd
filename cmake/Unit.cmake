# sconce_unit([USES unit...] [PRIVATE dependency...] [EXCLUDE regex] [PREFIX text]) makes the static library
# sconce_<PREFIX>NAME from the sources in and below the calling folder, whose name is NAME. Its headers are included as
# "NAME/file.hpp".
#
# A unit's headers are reached through an include folder that holds only that unit, so including one that is not
# among USES fails to compile.
function(sconce_unit)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "EXCLUDE;PREFIX" "USES;PRIVATE")
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    set(name ${arg_PREFIX}${folder})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX ${arg_EXCLUDE})
    endif()
    if(NOT SCONCE_WITH_CUDA)
        list(FILTER sources EXCLUDE REGEX "\\.cu$|(^|/)cuda/")
    elseif(sources MATCHES "\\.cu(;|$)|(^|;|/)cuda/")
        list(APPEND arg_PRIVATE dependency::cudart)
    endif()
    list(TRANSFORM arg_USES PREPEND sconce_)
    add_library(sconce_${name} STATIC ${sources})
    target_link_libraries(sconce_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})

    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH view)
    if(NOT CMAKE_HOST_WIN32) # which allows links only to some users
        file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/units/${name})
        file(CREATE_LINK ${view}/${folder} ${PROJECT_BINARY_DIR}/units/${name}/${folder} RESULT link_error SYMBOLIC)
        if(NOT link_error)
            set(view ${PROJECT_BINARY_DIR}/units/${name})
        endif()
    endif()
    target_include_directories(sconce_${name} PUBLIC ${view})
endfunction()

# Adds each folder below the calling one that has a CMakeLists.txt.
function(sconce_add_folders)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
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
