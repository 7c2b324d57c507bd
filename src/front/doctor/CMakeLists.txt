# The built-in model in each format, as an array's initialiser.
foreach(name probe.pt probe.onnx)
    set(probe ${PROJECT_SOURCE_DIR}/models/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${probe})
    file(READ ${probe} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1,\n" bytes "${bytes}")
    file(CONFIGURE OUTPUT ${name}.inc CONTENT "${bytes}")
endforeach()

sconce_unit(USES transport PRIVATE dependency::json)
target_include_directories(sconce_doctor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# It tries the C API as a host would, from inside the library that exports it.
target_compile_definitions(sconce_doctor PRIVATE SCONCE_BUILDING)
