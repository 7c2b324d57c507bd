# Static libraries, so that a host's own OpenCV or zlib DLL can never be taken for the engine's.
set(VCPKG_TARGET_ARCHITECTURE x64)
set(VCPKG_LIBRARY_LINKAGE static)
set(VCPKG_CRT_LINKAGE dynamic)
