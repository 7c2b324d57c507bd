find_program(SCONCE_PYTHON NAMES python3 python REQUIRED DOC "A Python with the packages of tools/setup/test.txt")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(models ${CMAKE_CURRENT_BINARY_DIR}/models)

# Each FOLDER/NAME_test.cpp joins a program. One that includes api.hpp tests the C API from outside, in api_tests.
# The others test from inside: the front library in front_tests, and the engine in unit_tests.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "^capi/(recovery|exhaustion)_") # each is a program of its own
foreach(source IN LISTS sources)
    file(STRINGS ${source} uses_api REGEX "^#include \"api\\.hpp\"")
    if(uses_api)
        list(APPEND api_sources ${source})
    elseif(source MATCHES "^(base|capi|front|fuzz|os|protocol|rules)/|^runtime/queue_")
        list(APPEND front_sources ${source})
    else()
        list(APPEND unit_sources ${source})
    endif()
endforeach()

add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE sconce_serve dependency::gtest dependency::json)
add_test(NAME units COMMAND unit_tests --gtest_brief=1)

add_executable(front_tests ${front_sources})
target_link_libraries(front_tests PRIVATE sconce_session dependency::gtest)
add_test(NAME front COMMAND front_tests --gtest_brief=1)

# The C API, as a host sees it: in its own process and through a worker.
set(operators ${CMAKE_SHARED_MODULE_PREFIX}acme_operators${CMAKE_SHARED_MODULE_SUFFIX})
set(SCONCE_TEST_OPERATORS ${CMAKE_CURRENT_BINARY_DIR}/${operators} CACHE FILEPATH "For a build without an engine")
add_library(api_harness STATIC harness/api.cpp)
target_include_directories(api_harness PUBLIC harness)
target_compile_definitions(api_harness PUBLIC SCONCE_TEST_MODELS="${models}" SCONCE_TEST_OPERATORS="${SCONCE_TEST_OPERATORS}")
target_link_libraries(api_harness PUBLIC Sconce::sconce dependency::gtest dependency::json Threads::Threads)
add_executable(api_tests ${api_sources})
set_source_files_properties(capi/layout_test.cpp PROPERTIES COMPILE_DEFINITIONS SCONCE_TEST_VERSION="${PROJECT_VERSION}")
add_executable(recovery_tests capi/recovery_test.cpp harness/processes.cpp)
target_link_libraries(api_tests PRIVATE api_harness)
target_link_libraries(recovery_tests PRIVATE api_harness)
add_test(NAME api_models COMMAND ${SCONCE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/harness/api_models.py ${models})
add_test(NAME api COMMAND api_tests --gtest_brief=1)
add_test(NAME api_checking_memory COMMAND api_tests --gtest_brief=1)
add_test(NAME api_isolated COMMAND api_tests --gtest_brief=1)
add_test(NAME recovery COMMAND recovery_tests --gtest_brief=1)
set_tests_properties(api_models PROPERTIES FIXTURES_SETUP models)
set_tests_properties(api api_checking_memory api_isolated recovery PROPERTIES FIXTURES_REQUIRED models RESOURCE_LOCK gate)
set_tests_properties(api PROPERTIES ENVIRONMENT SCONCE_ISOLATE=off)
set_tests_properties(api_checking_memory PROPERTIES ENVIRONMENT "SCONCE_ISOLATE=off;SCONCE_CHECK_MEMORY=1")

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT SCONCE_SANITIZE) # a sanitizer has a malloc of its own
    add_executable(exhaustion_tests capi/exhaustion_test.cpp harness/failing_malloc.cpp)
    target_link_libraries(exhaustion_tests PRIVATE api_harness)
    add_test(NAME exhaustion COMMAND exhaustion_tests --gtest_brief=1)
    set_tests_properties(exhaustion PROPERTIES FIXTURES_REQUIRED models)
endif()

# Answers, beside those of Pillow, OpenCV and PyTorch.
add_executable(driver harness/driver.cpp)
target_link_libraries(driver PRIVATE Sconce::sconce dependency::json)
add_library(acme_operators MODULE harness/acme_operators.cpp)
find_library(torch_file torch PATHS ${SCONCE_LIBTORCH}/lib NO_DEFAULT_PATH NO_CACHE REQUIRED)
target_link_libraries(acme_operators PRIVATE dependency::torch ${torch_file})
target_link_options(acme_operators PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-as-needed>)
set_target_properties(acme_operators PROPERTIES SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders csharp installer plugins windows) # these need more than this build
set(choice "")
if(WIN32) # the others read ELF files and /proc, send signals, or run shell scripts
    # Under Wine, Python and Sconce do not agree on paths and process ids, as those in runtime/ need.
    set(more models|runtime)
    if(CMAKE_CROSSCOMPILING)
        set(more cli)
    endif()
    list(FILTER folders INCLUDE REGEX "^(image|onnx|preprocess|recipe|task|${more})$")
    set(choice -m "not linux and not pretrained and not compiling")
endif()
foreach(folder IN LISTS folders)
    add_test(NAME python_${folder} COMMAND ${SCONCE_PYTHON} -m pytest -q ${choice} tests/${folder}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python_${folder} PROPERTIES ENVIRONMENT SCONCE_TEST_BUILD=${PROJECT_BINARY_DIR})
endforeach()
if(SCONCE_INSTALL AND NOT WIN32)
    add_test(NAME python_packaging COMMAND ${SCONCE_PYTHON} -m pytest -q tests/installer/test_packaging.py
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(python_packaging PROPERTIES ENVIRONMENT SCONCE_TEST_BUILD=${PROJECT_BINARY_DIR})
endif()
add_test(NAME python_in_process COMMAND ${SCONCE_PYTHON} -m pytest -q ${choice} -k "not copying"
         tests/image tests/preprocess tests/task WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python_in_process PROPERTIES ENVIRONMENT "SCONCE_TEST_BUILD=${PROJECT_BINARY_DIR};SCONCE_ISOLATE=off")

# Shows as skipped in the summary where the tests above had no GPU.
add_test(NAME gpu COMMAND api_tests --gtest_filter=*RunsWhereItWasAskedTo/cuda)
set_tests_properties(gpu PROPERTIES FIXTURES_REQUIRED models SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

# A folder's own CMakeLists.txt adds what its tests need besides.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_ITEM folders plugins windows) # a build without an engine has these too
foreach(folder IN LISTS folders)
    add_subdirectory(${folder})
endforeach()

if(MSVC)
    include(build/OnWindows.cmake)
endif()
