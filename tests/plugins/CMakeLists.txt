set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(flat_host flat_host.c)
target_link_libraries(flat_host PRIVATE ${CMAKE_DL_LIBS})

if(TARGET gstsconce)
    add_executable(pipeline_host pipeline_host.c)
    target_link_libraries(pipeline_host PRIVATE PkgConfig::SCONCE_GST)
    if(TARGET PkgConfig::SCONCE_ARAVIS)
        target_compile_definitions(pipeline_host PRIVATE WITH_ARAVIS)
        target_link_libraries(pipeline_host PRIVATE PkgConfig::SCONCE_ARAVIS)
    endif()
endif()

# Those in dotnet/ run with the C# tests, and those of the Windows library under Wine.
if(NOT SCONCE_FRONT_ONLY AND NOT WIN32)
    add_test(NAME python_plugins COMMAND ${SCONCE_PYTHON} -m pytest -q tests/plugins --ignore=tests/plugins/dotnet
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python_plugins PROPERTIES ENVIRONMENT SCONCE_TEST_BUILD=${PROJECT_BINARY_DIR})
endif()
