# Builds the examples against an installed Sconce: cmake -S THIS_FOLDER -B build && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(SconceExamples LANGUAGES C CXX)

find_package(Sconce REQUIRED HINTS ${CMAKE_CURRENT_LIST_DIR}/../../..)

add_executable(inspect_part inspect_part.c)
add_executable(camera_loop camera_loop.cpp)
target_compile_features(camera_loop PRIVATE cxx_std_17)

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND NOT WIN32 AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/camera)
    pkg_check_modules(ARAVIS QUIET IMPORTED_TARGET aravis-0.8)
endif()
if(ARAVIS_FOUND)
    add_executable(fake_camera camera/fake_camera.c camera/inspection.c)
    target_link_libraries(fake_camera PRIVATE Sconce::sconce PkgConfig::ARAVIS)
endif()

foreach(example inspect_part camera_loop)
    target_link_libraries(${example} PRIVATE Sconce::sconce)
    if(WIN32) # a copy of sconce.dll finds the engine through the registry
        add_custom_command(TARGET ${example} POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E copy_if_different
                           $<TARGET_FILE:Sconce::sconce> $<TARGET_FILE_DIR:${example}>)
    endif()
endforeach()
