# report, eval and diff.
set(sources
    arguments.cpp average_precision.cpp box_index.cpp class_names.cpp comparison.cpp confusion.cpp diff.cpp eval.cpp
    evaluation.cpp evaluation_json.cpp evaluation_words.cpp files.cpp judge_places.cpp layers.cpp location.cpp
    mask_image.cpp mask_values.cpp masks.cpp page.cpp page_around.cpp parallel.cpp pictures.cpp raster.cpp read_run.cpp
    report.cpp results.cpp scoring.cpp stages.cpp stb.c tensors.cpp thresholds.cpp true_masks.cpp truth.cpp words.cpp
    yaml_names.cpp yolo.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

set(page_files ${CMAKE_CURRENT_BINARY_DIR}/page/page_files.inc)
file(GLOB page_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*)
add_custom_command(OUTPUT ${page_files} DEPENDS ${page_sources} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_files} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake)

# Debian keeps stb's headers in a folder of their own, which serves a cross compiler too.
find_path(SCONCE_HEADER_stb stb_image_write.h HINTS ${SCONCE_DEPENDENCIES}/include /usr/include PATH_SUFFIXES stb REQUIRED)

if(SCONCE_SANITIZE) # its JPEG writer shifts spent bits out of a signed int
    set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/stb.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift)
endif()

target_sources(sconce_cli PRIVATE ${sources} ${page_files})
target_include_directories(sconce_cli SYSTEM PRIVATE ${SCONCE_HEADER_stb} ${CMAKE_CURRENT_BINARY_DIR}/page)
