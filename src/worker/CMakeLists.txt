add_executable(sconce_worker main.cpp)
target_link_libraries(sconce_worker PRIVATE sconce_protocol Threads::Threads)
set_target_properties(sconce_worker PROPERTIES OUTPUT_NAME sconce-worker RUNTIME_OUTPUT_DIRECTORY ${SCONCE_ENGINE_FOLDER})
sconce_version_resource(sconce_worker sconce-worker.exe "Sconce worker")
