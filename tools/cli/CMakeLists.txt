add_executable(sconce_cli bench.cpp console.cpp doctor.cpp flags.cpp inputs.cpp inspect.cpp main.cpp npy.cpp
                          rows.cpp run.cpp soak.cpp zip.cpp batch/arguments.cpp)
include(review/review.cmake)
target_link_libraries(sconce_cli PRIVATE Sconce::sconce dependency::cli11 dependency::json Threads::Threads)
# The library has the name "sconce" among the targets, and on Windows for its debug file too.
set_target_properties(sconce_cli PROPERTIES OUTPUT_NAME sconce PDB_NAME sconce_cli)
add_dependencies(sconce_cli sconce_engine sconce_worker)
sconce_version_resource(sconce_cli sconce.exe "Sconce command line")
if(MINGW)
    target_link_options(sconce_cli PRIVATE -municode)
endif()
