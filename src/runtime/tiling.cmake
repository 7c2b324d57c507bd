target_sources(sconce_task PRIVATE task/box_merger.cpp task/outline.cpp task/regions.cpp task/stitcher.cpp)
target_sources(sconce_runtime PRIVATE runtime/tiles.cpp)
