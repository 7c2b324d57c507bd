add_executable(baseline baseline.cpp)
target_link_libraries(baseline PRIVATE dependency::torch dependency::opencv dependency::json
                      $<TARGET_NAME_IF_EXISTS:dependency::torch_cuda>)
set_target_properties(baseline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(timed timed.cpp)
target_link_libraries(timed PRIVATE Sconce::sconce dependency::json Threads::Threads)
set_target_properties(timed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(station station.cpp)
target_link_libraries(station PRIVATE Sconce::sconce)
set_target_properties(station PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(NOT WIN32)
    add_executable(line line.cpp)
    target_link_libraries(line PRIVATE Sconce::sconce dependency::json Threads::Threads)
    set_target_properties(line PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
