target_sources(sconce_runtime PRIVATE runtime/meaning.cpp runtime/starter.cpp)
