# Microsoft's compiler under Wine. tools/dev msvc makes the folder that SCONCE_MSVC_TOOLS names.
set(SCONCE_MSVC_TOOLS "" CACHE PATH "The scripts that run cl, link, lib and rc")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SCONCE_MSVC_TOOLS)
if(NOT EXISTS "${SCONCE_MSVC_TOOLS}/cl")
    message(FATAL_ERROR "Microsoft's compiler is not set up. Run: tools/dev msvc VC SDK")
endif()

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_VERSION 10.0)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
if(SCONCE_MSVC_TOOLS MATCHES "/x86$")
    set(CMAKE_SYSTEM_PROCESSOR X86)
endif()
set(CMAKE_C_COMPILER ${SCONCE_MSVC_TOOLS}/cl)
set(CMAKE_CXX_COMPILER ${SCONCE_MSVC_TOOLS}/cl)
set(CMAKE_RC_COMPILER ${SCONCE_MSVC_TOOLS}/rc)
set(CMAKE_LINKER ${SCONCE_MSVC_TOOLS}/link CACHE FILEPATH "")
set(CMAKE_AR ${SCONCE_MSVC_TOOLS}/lib CACHE FILEPATH "")
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# This leaves out two more of Microsoft's programs: the compiler's PDB server, and mt.exe.
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
foreach(kind EXE SHARED MODULE)
    set(CMAKE_${kind}_LINKER_FLAGS_INIT /MANIFEST:NO)
endforeach()

# The environment's LibTorch is one for Linux.
unset(ENV{SCONCE_LIBTORCH})
