add_executable(inspect_part inspect_part.c)
add_executable(camera_loop camera_loop.cpp)
set_target_properties(camera_loop PROPERTIES CXX_STANDARD 17)

foreach(example inspect_part camera_loop)
    target_link_libraries(${example} PRIVATE Sconce::sconce)
    set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
