target_sources(sconce_runtime PRIVATE runtime/box_meaning.cpp runtime/map_geometry.cpp runtime/meaning.cpp
                                      runtime/score_kinds.cpp runtime/starter.cpp runtime/trials.cpp)
