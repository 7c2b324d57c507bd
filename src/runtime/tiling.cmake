target_sources(sconce_task PRIVATE task/box_merger.cpp task/box_pairing.cpp task/outline.cpp task/regions.cpp
                                   task/run_history.cpp task/stitcher.cpp)
target_sources(sconce_runtime PRIVATE runtime/seams.cpp runtime/tile_edges.cpp runtime/tile_probe.cpp
                                      runtime/tile_trial.cpp runtime/tiles.cpp)
