# LibTorch under Microsoft's compiler: the checks that it suits this build, its OpenMP, and the engine's DLLs.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "This compiler makes 32-bit code, and LibTorch is 64-bit. Use tools/dev.ps1 or the x64 Native "
                        "Tools prompt, and delete ${PROJECT_BINARY_DIR}. The preset msvc-x86 builds the 32-bit DLL.")
endif()
if(NOT EXISTS ${SCONCE_LIBTORCH}/lib/c10.dll)
    message(FATAL_ERROR "${SCONCE_LIBTORCH}/lib has no c10.dll. Set SCONCE_LIBTORCH to a LibTorch for Windows.")
endif()

# Debug and Release lay out std::string and std::vector differently. A mixture links, and crashes at the first call.
# Only the runtime that it imports tells which a LibTorch is.
file(STRINGS ${SCONCE_LIBTORCH}/lib/c10.dll debug_runtime REGEX "^(MSVCP140D|msvcp140d)\\.dll$")
foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS ${CMAKE_BUILD_TYPE})
    string(TOLOWER ${configuration} kind)
    if(kind STREQUAL "debug" AND NOT debug_runtime)
        message(FATAL_ERROR "A Debug build would crash with the Release LibTorch at ${SCONCE_LIBTORCH}. Build only "
                            "Release or RelWithDebInfo, or set SCONCE_LIBTORCH to PyTorch's Debug LibTorch.")
    elseif(NOT kind STREQUAL "debug" AND debug_runtime)
        message(FATAL_ERROR "A ${configuration} build would crash with the Debug LibTorch at ${SCONCE_LIBTORCH}. Build "
                            "only Debug, or set SCONCE_LIBTORCH to a Release LibTorch.")
    endif()
endforeach()

# sconce_import_library(TARGET SCOPE NAME) links NAME.dll by way of NAME.def, which lies beside this file.
function(sconce_import_library target scope name)
    set(library ${PROJECT_BINARY_DIR}/${name}.lib)
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name}.def)
    add_custom_command(OUTPUT ${library} DEPENDS ${exports} VERBATIM
                       COMMAND ${CMAKE_AR} /nologo /machine:x64 /def:${exports} /out:${library})
    add_custom_target(sconce_${name} DEPENDS ${library})
    add_dependencies(${target} sconce_${name})
    target_link_libraries(${target} ${scope} ${library})
endfunction()

# sconce_link_torch_openmp(TARGET): /openmp would bring vcomp140.dll, a second pool of threads that threads= does not
# limit. LibTorch's libiomp5md.dll has the same functions, but comes without an import library.
function(sconce_link_torch_openmp target)
    if(NOT EXISTS ${SCONCE_LIBTORCH}/lib/libiomp5md.dll)
        message(FATAL_ERROR "${SCONCE_LIBTORCH}/lib has no libiomp5md.dll. Set SCONCE_LIBTORCH to one of PyTorch's own "
                            "x64 builds, which bring it.")
    endif()
    sconce_import_library(${target} PRIVATE libiomp5md)
    target_link_options(${target} INTERFACE /NODEFAULTLIB:vcomp /NODEFAULTLIB:vcompd)
endfunction()

# sconce_gather_engine_dlls(FOLDER) puts LibTorch, the C++ runtime and SCONCE_CODEC_DLLS there, and takes away what an
# earlier one left. The command line gets the runtime too.
function(sconce_gather_engine_dlls folder)
    file(TO_CMAKE_PATH "$ENV{VCToolsRedistDir}" redistributables)
    set(SCONCE_MSVC_REDIST "${redistributables}" CACHE PATH "Visual Studio's VC/Redist/MSVC/VERSION folder")
    set(SCONCE_CODEC_DLLS "" CACHE STRING "The image libraries' files, if they are not static")
    file(GLOB runtime ${SCONCE_MSVC_REDIST}/x64/Microsoft.VC14*.CRT/*.dll)
    list(FILTER runtime INCLUDE REGEX "/(concrt|msvcp|vcruntime)140[^/]*$") # OpenCV imports concrt140.dll
    if(NOT runtime)
        unset(SCONCE_MSVC_REDIST CACHE)
        message(FATAL_ERROR "There is no x64 C++ runtime under \"${redistributables}\" to put beside the worker. Use "
                            "tools/dev.ps1 or a Native Tools prompt, or set SCONCE_MSVC_REDIST to Visual Studio's "
                            "VC/Redist/MSVC/VERSION folder.")
    endif()
    set(for_command_line ${runtime})
    list(FILTER for_command_line INCLUDE REGEX "/(msvcp140|msvcp140_atomic_wait|vcruntime140|vcruntime140_1)\\.dll$")
    file(COPY ${for_command_line} DESTINATION ${PROJECT_BINARY_DIR}/bin)
    set(SCONCE_COMMAND_LINE_DLLS "${for_command_line}" CACHE INTERNAL "")
    file(GLOB torch ${SCONCE_LIBTORCH}/lib/*.dll)
    list(FILTER torch EXCLUDE REGEX "/(torch_python|torch_global_deps|shm|libiompstubs5md)\\.dll$")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SCONCE_LIBTORCH}/lib/c10.dll)

    # A CUDA LibTorch is gigabytes, and on another drive it has to be copied.
    set(sources "")
    set(wanted "")
    foreach(file IN LISTS runtime torch SCONCE_CODEC_DLLS)
        file(TIMESTAMP ${file} time UTC)
        cmake_path(GET file FILENAME name)
        list(APPEND sources "${file} ${time}")
        list(APPEND wanted ${folder}/${name})
    endforeach()
    if(NOT "${sources}" STREQUAL "${SCONCE_GATHERED_FROM}" AND SCONCE_GATHERED)
        file(REMOVE ${SCONCE_GATHERED})
    endif()
    file(MAKE_DIRECTORY ${folder})
    set(files ${runtime} ${torch} ${SCONCE_CODEC_DLLS})
    foreach(file place IN ZIP_LISTS files wanted)
        if(NOT EXISTS ${place})
            file(CREATE_LINK ${file} ${place} COPY_ON_ERROR)
        endif()
    endforeach()
    set(SCONCE_GATHERED_FROM "${sources}" CACHE INTERNAL "")
    set(SCONCE_GATHERED "${wanted}" CACHE INTERNAL "")
endfunction()
