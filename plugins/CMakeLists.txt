set(SCONCE_GSTREAMER AUTO CACHE STRING "Build the GStreamer element: ON, OFF, or AUTO where its libraries are found")

add_subdirectory(flat)

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT SCONCE_FRONT_ONLY)
    find_package(PkgConfig QUIET)
    if(PkgConfig_FOUND AND SCONCE_GSTREAMER)
        pkg_check_modules(SCONCE_GST QUIET IMPORTED_TARGET GLOBAL gstreamer-video-1.0>=1.20 pangocairo)
    endif()
    if(PkgConfig_FOUND AND SCONCE_TESTS)
        pkg_check_modules(SCONCE_ARAVIS QUIET IMPORTED_TARGET GLOBAL aravis-0.8)
    endif()
endif()

if(TARGET PkgConfig::SCONCE_GST)
    add_subdirectory(gstreamer)
elseif(SCONCE_GSTREAMER AND NOT SCONCE_GSTREAMER STREQUAL AUTO)
    message(FATAL_ERROR "The GStreamer element needs Linux, pkg-config, GStreamer 1.20 and Pango. Install "
                        "libgstreamer-plugins-base1.0-dev and libpango1.0-dev, or set SCONCE_GSTREAMER to AUTO.")
endif()

if(SCONCE_TESTS)
    add_library(camera_inspection STATIC camera/inspection.c)
    target_link_libraries(camera_inspection PUBLIC Sconce::sconce)
endif()
if(TARGET PkgConfig::SCONCE_ARAVIS)
    add_executable(fake_camera camera/fake_camera.c)
    target_link_libraries(fake_camera PRIVATE camera_inspection PkgConfig::SCONCE_ARAVIS)
    set_target_properties(fake_camera PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

# Building the command line builds all that a package holds.
foreach(plugin sconce_flat gstsconce)
    if(TARGET sconce_cli AND TARGET ${plugin})
        add_dependencies(sconce_cli ${plugin})
    endif()
endforeach()
