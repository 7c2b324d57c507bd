# Microsoft's compiler: its flags, and which C++ runtime each binary has.
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 19.42)
    message(FATAL_ERROR "This is MSVC ${CMAKE_CXX_COMPILER_VERSION}, but LibTorch 2.11 was built with 19.42 and needs a "
                        "runtime at least as new. Update to Visual Studio 2022 17.12 or later.")
endif()

# The engine passes C++ objects to LibTorch, so it must have LibTorch's runtime: /MD.
set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>DLL")

# /utf-8 whatever the PC's code page is. LibTorch's headers overflow an ordinary object file.
set(flags /utf-8 /bigobj /Zc:__cplusplus /Zc:preprocessor)
list(JOIN flags , host_flags)
# 221 is about Windows' INFINITY. Some Windows SDKs make NAN a call to a host function, which a kernel cannot make.
set(SCONCE_NVCC_FLAGS -Xcompiler=${host_flags} --diag-suppress=221 -D_UCRT_NOISY_NAN)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:/utf-8;/W4>" "$<$<COMPILE_LANGUAGE:CXX>:${flags};/permissive-;/W4>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${SCONCE_NVCC_FLAGS}>")
add_compile_definitions(_CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
# nvcc would set up Visual Studio's environment a second time. Its first trial compilation needs this too.
string(APPEND CMAKE_CUDA_FLAGS_INIT " --use-local-env")
# sconce.exe and sconce.dll would share one sconce.ilk.
add_link_options(/INCREMENTAL:NO)

# Every binary has a PDB, and names it without the builder's folders. /DEBUG alone would keep unused code.
set(CMAKE_MSVC_DEBUG_INFORMATION_FORMAT Embedded)
add_link_options(/DEBUG /PDBALTPATH:%_PDB% "$<$<NOT:$<CONFIG:Debug>>:/OPT:REF;/OPT:ICF>")

# sconce_static_runtime(TARGET) builds it with /MT, so that it loads where msvcp140.dll is missing or old. One binary
# cannot mix runtimes, so each of our static libraries in it is replaced by a twin, NAME_mt.
function(sconce_static_runtime target)
    set_property(TARGET ${target} PROPERTY MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    set(replaced "")
    foreach(library IN LISTS libraries)
        if(TARGET ${library})
            get_property(type TARGET ${library} PROPERTY TYPE)
            get_property(imported TARGET ${library} PROPERTY IMPORTED)
            if(type STREQUAL "STATIC_LIBRARY" AND NOT imported)
                sconce_twin(${library})
                set(library ${library}_mt)
            endif()
        endif()
        list(APPEND replaced ${library})
    endforeach()
    set_property(TARGET ${target} PROPERTY LINK_LIBRARIES ${replaced})
endfunction()

function(sconce_twin library)
    set(twin ${library}_mt)
    if(TARGET ${twin})
        return()
    endif()
    add_library(${twin} STATIC)
    set_property(TARGET ${library} PROPERTY EXCLUDE_FROM_ALL ON)
    get_property(folder TARGET ${library} PROPERTY SOURCE_DIR)
    get_property(sources TARGET ${library} PROPERTY SOURCES)
    foreach(source IN LISTS sources)
        cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
        target_sources(${twin} PRIVATE ${source})
        get_property(own SOURCE ${source} TARGET_DIRECTORY ${library} PROPERTY COMPILE_DEFINITIONS)
        set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS ${own})
    endforeach()
    foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES
                     INTERFACE_COMPILE_DEFINITIONS INTERFACE_INCLUDE_DIRECTORIES)
        get_property(value TARGET ${library} PROPERTY ${property})
        set_property(TARGET ${twin} PROPERTY ${property} "${value}")
    endforeach()
    sconce_static_runtime(${twin})
    get_property(needs TARGET ${twin} PROPERTY LINK_LIBRARIES)
    set_property(TARGET ${twin} PROPERTY INTERFACE_LINK_LIBRARIES ${needs})
endfunction()
