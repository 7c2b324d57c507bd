add_executable(baseline baseline.cpp)
target_link_libraries(baseline PRIVATE dependency::torch dependency::opencv dependency::json
                      $<TARGET_NAME_IF_EXISTS:dependency::torch_cuda>)
set_target_properties(baseline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
