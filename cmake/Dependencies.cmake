# The small libraries and OpenCV, found by their files: Debian ships OpenCV's CMake package only with all of its
# modules, and a pack for an offline machine has none.
set(SCONCE_DEPENDENCIES "$ENV{SCONCE_DEPENDENCIES}" CACHE PATH "A folder with include/ and lib/, searched first")

# sconce_dependency(NAME HEADERS header... [LIBRARIES library...] [VCPKG package target...]) makes dependency::NAME.
function(sconce_dependency name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES;VCPKG")
    if(TARGET dependency::${name})
        return()
    endif()
    add_library(dependency::${name} INTERFACE IMPORTED GLOBAL)
    if(VCPKG_TARGET_TRIPLET AND arg_VCPKG) # its libraries are static, and only their packages know what they need in turn
        list(POP_FRONT arg_VCPKG package)
        find_package(${package} REQUIRED)
        target_include_directories(dependency::${name} INTERFACE ${${package}_INCLUDE_DIRS})
        target_link_libraries(dependency::${name} INTERFACE ${arg_VCPKG})
        return()
    endif()
    foreach(header IN LISTS arg_HEADERS)
        string(MAKE_C_IDENTIFIER SCONCE_HEADER_${header} folder)
        find_path(${folder} ${header} HINTS ${SCONCE_DEPENDENCIES}/include PATH_SUFFIXES opencv4 REQUIRED)
        target_include_directories(dependency::${name} INTERFACE ${${folder}})
    endforeach()
    foreach(library IN LISTS arg_LIBRARIES)
        find_library(SCONCE_LIBRARY_${library} NAMES ${library} lib${library} HINTS ${SCONCE_DEPENDENCIES}/lib REQUIRED)
        target_link_libraries(dependency::${name} INTERFACE ${SCONCE_LIBRARY_${library}})
    endforeach()
endfunction()

sconce_dependency(json HEADERS nlohmann/json.hpp)

# Header-only, so that the front library needs no file beside it.
sconce_dependency(spdlog HEADERS spdlog/spdlog.h)
target_compile_definitions(dependency::spdlog INTERFACE FMT_HEADER_ONLY $<$<BOOL:${WIN32}>:SPDLOG_WCHAR_FILENAMES>)
if(SCONCE_FRONT_ONLY)
    return()
endif()

sconce_dependency(cli11 HEADERS CLI/CLI.hpp VCPKG CLI11 CLI11::CLI11)
sconce_dependency(zlib HEADERS zlib.h LIBRARIES z VCPKG ZLIB ZLIB::ZLIB)
sconce_dependency(opencv HEADERS opencv2/imgcodecs.hpp LIBRARIES opencv_imgcodecs opencv_imgproc opencv_core
                  VCPKG OpenCV opencv_imgcodecs opencv_imgproc opencv_core)

sconce_dependency(jpeg HEADERS jpeglib.h LIBRARIES jpeg VCPKG JPEG JPEG::JPEG) # libjpeg-turbo
sconce_dependency(png HEADERS png.h zlib.h LIBRARIES png VCPKG PNG PNG::PNG)
sconce_dependency(tiff HEADERS tiffio.h LIBRARIES tiff VCPKG TIFF TIFF::TIFF) # 4.5 or later
sconce_dependency(webp HEADERS webp/decode.h LIBRARIES webp VCPKG WebP WebP::webp)

if(SCONCE_TESTS)
    sconce_dependency(gtest HEADERS gtest/gtest.h gmock/gmock.h LIBRARIES gtest_main gmock gtest
                      VCPKG GTest GTest::gmock_main)
endif()

# A pack's OpenCV finds the libraries that it needs in turn only through the older kind of run path.
if(SCONCE_DEPENDENCIES AND NOT WIN32)
    target_link_options(dependency::opencv INTERFACE LINKER:--disable-new-dtags
                        LINKER:-rpath-link,${SCONCE_DEPENDENCIES}/lib)
endif()
