# Tests of what Microsoft's linker made, and the environment of every test on Windows.

# sconce_imports_test(NAME TARGET WANTED UNWANTED): patterns for the DLLs that a binary imports.
function(sconce_imports_test name target wanted unwanted)
    add_test(NAME ${name} COMMAND ${CMAKE_LINKER} /dump /dependents $<TARGET_FILE:${target}>)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${wanted} FAIL_REGULAR_EXPRESSION ${unwanted})
endfunction()

sconce_imports_test(front_needs_no_runtime sconce "KERNEL32\\.dll" "MSVCP140|VCRUNTIME140|api-ms-win-crt")
sconce_imports_test(engine_has_one_openmp sconce_engine "libiomp5md\\.dll" "VCOMP140|libomp140")
if(SCONCE_WITH_CUDA)
    sconce_imports_test(engine_keeps_cuda sconce_engine "torch_cuda\\.dll" "LNK[0-9]")
endif()

add_test(NAME command_line_isolated COMMAND sconce_cli run models/demo.pt models/samples/scratched.png
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(command_line_isolated PROPERTIES PASS_REGULAR_EXPRESSION "\"label\":\"scratch\"")

get_property(tests DIRECTORY PROPERTY TESTS)
set(search PATH=path_list_prepend)
set(root ${PROJECT_BINARY_DIR})
if(CMAKE_CROSSCOMPILING)
    # Under Wine the tests find the library, and so the engine, in a folder with a Chinese name.
    set(search WINEPATH=cmake_list_prepend)
    file(CREATE_LINK . "${root}/视觉 软件" SYMBOLIC)
    set(root "${root}/视觉 软件")
    # With Wine's own C++ runtime, which is too old, a host would never load the engine.
    file(GLOB runtime ${SCONCE_ENGINE_FOLDER}/*140*.dll)
    file(COPY ${runtime} DESTINATION ${CMAKE_CURRENT_BINARY_DIR})
    # The Python tests run on Linux, and start these scripts as they would start Linux's programs.
    foreach(program bin/sconce tests/driver)
        configure_file(${CMAKE_CURRENT_LIST_DIR}/under_wine.sh ${PROJECT_BINARY_DIR}/${program} COPYONLY)
    endforeach()
endif()

# Only unit_tests links LibTorch itself. For the others the loader has to find the engine without PATH.
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT_MODIFICATION ${search}:${root}/bin PYTHONUTF8=set:1)
set_property(TEST units APPEND PROPERTY ENVIRONMENT_MODIFICATION ${search}:${root}/engine)
