target_sources(sconce_runtime PRIVATE runtime/chain.cpp runtime/crops.cpp runtime/nesting.cpp runtime/stages.cpp)
