target_sources(sconce_cli PRIVATE review/arguments.cpp)
