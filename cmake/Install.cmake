# What `cmake --install` writes, in the components runtime, libtorch, sdk and demo. Two more are written only when they
# are named: symbols, with MSVC, and onnx_engine, which replaces the runtime's engine. installer/package.py packs them.
#
# Binaries are installed as files and not as targets. For a target, CMake would end the run path in the build folder
# with an empty entry, which stands for the current folder.
option(SCONCE_INSTALL "Make the install rules" ${PROJECT_IS_TOP_LEVEL})

# A project that fetches Sconce names only the library, which runs nothing without these.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT SCONCE_FRONT_ONLY)
    add_dependencies(sconce sconce_engine sconce_worker)
endif()
if(NOT SCONCE_INSTALL)
    return()
endif()

set(SCONCE_LICENCES "" CACHE PATH "For MSVC without vcpkg: the folder with each library's share/NAME/copyright")

block()
set(written ${PROJECT_BINARY_DIR}/package)
if(VCPKG_TARGET_TRIPLET)
    set(SCONCE_LICENCES ${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET})
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/build.ini.in ${written}/build.ini @ONLY)

if(WIN32)
    set(width "")
    if(CMAKE_SIZEOF_VOID_P EQUAL 4)
        set(width /x86)
    endif()
    set(engine_folder engine)
    install(PROGRAMS $<TARGET_FILE:sconce> DESTINATION bin${width} COMPONENT runtime)
    install(FILES ${PROJECT_BINARY_DIR}/lib/sconce.lib ${PROJECT_BINARY_DIR}/lib/sconce.def
            DESTINATION lib${width} COMPONENT sdk)
else()
    set(engine_folder lib)
    install(PROGRAMS $<TARGET_FILE:sconce> DESTINATION lib COMPONENT runtime)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/sconce.pc.in ${written}/sconce.pc @ONLY)
    install(FILES ${written}/sconce.pc DESTINATION lib/pkgconfig COMPONENT sdk)
endif()

if(NOT SCONCE_FRONT_ONLY)
    install(PROGRAMS $<TARGET_FILE:sconce_cli> DESTINATION bin COMPONENT runtime)
    install(PROGRAMS $<TARGET_FILE:sconce_worker> DESTINATION ${engine_folder} COMPONENT runtime)
    install(DIRECTORY docs DESTINATION share/sconce COMPONENT runtime)
    install(FILES README.md DESTINATION share/sconce COMPONENT runtime)

    include(CMakePackageConfigHelpers)
    write_basic_package_version_file(${written}/SconceConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                     ARCH_INDEPENDENT)
    install(FILES ${CMAKE_CURRENT_LIST_DIR}/SconceConfig.cmake ${written}/SconceConfigVersion.cmake
            DESTINATION lib/cmake/Sconce COMPONENT sdk)
    install(DIRECTORY include/sconce DESTINATION include COMPONENT sdk)
    install(FILES examples/inspect_part.c examples/camera_loop.cpp DESTINATION share/sconce/examples COMPONENT sdk)
    install(DIRECTORY examples/cluster DESTINATION share/sconce/examples USE_SOURCE_PERMISSIONS COMPONENT sdk)
    install(FILES ${CMAKE_CURRENT_LIST_DIR}/examples.cmake RENAME CMakeLists.txt
            DESTINATION share/sconce/examples COMPONENT sdk)

    install(FILES models/demo.pt models/demo.onnx DESTINATION share/sconce/demo OPTIONAL COMPONENT demo)
    install(DIRECTORY models/samples DESTINATION share/sconce/demo COMPONENT demo)
endif()

if(TARGET sconce_flat)
    set(flat_folder lib)
    if(WIN32)
        set(flat_folder bin${width})
    endif()
    install(PROGRAMS $<TARGET_FILE:sconce_flat> DESTINATION ${flat_folder} COMPONENT runtime)
endif()
if(TARGET sconce_flat AND NOT SCONCE_FRONT_ONLY)
    install(FILES plugins/flat/sconce_flat.h DESTINATION include/sconce COMPONENT sdk)
    install(DIRECTORY plugins/camera DESTINATION share/sconce/examples COMPONENT sdk)
endif()
if(TARGET gstsconce)
    install(PROGRAMS $<TARGET_FILE:gstsconce> DESTINATION lib/gstreamer-1.0 COMPONENT runtime)
endif()

foreach(target sconce sconce_flat sconce_cli sconce_worker sconce_engine sconce_engine_onnx)
    if(MSVC AND TARGET ${target})
        install(FILES $<TARGET_PDB_FILE:${target}> DESTINATION symbols${width} COMPONENT symbols EXCLUDE_FROM_ALL)
    endif()
endforeach()

if(NOT SCONCE_FRONT_ONLY)
    install(PROGRAMS $<TARGET_FILE:sconce_engine> DESTINATION ${engine_folder} COMPONENT runtime)
    install(DIRECTORY ${SCONCE_ENGINE_FOLDER}/onnxruntime DESTINATION ${engine_folder} OPTIONAL COMPONENT runtime)
endif()
if(TARGET sconce_engine_onnx)
    add_dependencies(sconce_cli sconce_engine_onnx)
    # An installed file whose time is within a second of the new one's would count as up to date.
    install(CODE "file(REMOVE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${engine_folder}/$<TARGET_FILE_NAME:sconce_engine>\")"
            COMPONENT onnx_engine EXCLUDE_FROM_ALL)
    install(PROGRAMS $<TARGET_FILE:sconce_engine_onnx> RENAME $<TARGET_FILE_NAME:sconce_engine>
            DESTINATION ${engine_folder} COMPONENT onnx_engine EXCLUDE_FROM_ALL)
endif()
if(WIN32)
    install(PROGRAMS ${SCONCE_COMMAND_LINE_DLLS} DESTINATION bin COMPONENT runtime)
    foreach(file IN LISTS SCONCE_GATHERED)
        cmake_path(GET file FILENAME name)
        if(EXISTS ${SCONCE_LIBTORCH}/lib/${name})
            install(PROGRAMS ${file} DESTINATION engine COMPONENT libtorch)
        else()
            install(PROGRAMS ${file} DESTINATION engine COMPONENT runtime)
        endif()
    endforeach()
elseif(NOT SCONCE_FRONT_ONLY)
    install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/libsconce_engine.so"
                        NEW_RPATH "$ORIGIN/torch")]] COMPONENT runtime)
    configure_file(${CMAKE_CURRENT_LIST_DIR}/InstallLibTorch.cmake.in ${written}/InstallLibTorch.cmake @ONLY)
    install(SCRIPT ${written}/InstallLibTorch.cmake COMPONENT libtorch)
endif()
endblock()
