add_library(gstsconce MODULE backlog.cpp canvas.cpp caps.cpp element.cpp model_choice.cpp outcome.cpp overlay.cpp
    pixels.cpp stream.cpp)
target_link_libraries(gstsconce PRIVATE Sconce::sconce dependency::json PkgConfig::SCONCE_GST Threads::Threads)
set_source_files_properties(element.cpp PROPERTIES COMPILE_DEFINITIONS SCONCE_VERSION="${PROJECT_VERSION}")
set_target_properties(gstsconce PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gstreamer-1.0)
sconce_export_only(gstsconce gst_plugin_sconce_*)
