# What each static library needs in turn, for MSVC without vcpkg, whose packages would say it.
function(sconce_static_needs name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "DEFINITIONS;LIBRARIES;SYSTEM")
    if(TARGET dependency::${name})
        sconce_dependency(${name}_needs LIBRARIES ${arg_LIBRARIES})
        set_property(TARGET dependency::${name} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS ${arg_DEFINITIONS})
        set_property(TARGET dependency::${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                     dependency::${name}_needs ${arg_SYSTEM})
    endif()
endfunction()

sconce_static_needs(charls DEFINITIONS CHARLS_STATIC)
sconce_static_needs(dcmtk LIBRARIES ijg8 ijg12 ijg16 zlibstatic SYSTEM iphlpapi netapi32 ws2_32)
sconce_static_needs(opencv LIBRARIES jpeg zlibstatic)
sconce_static_needs(yaml DEFINITIONS YAML_DECLARE_STATIC)
sconce_static_needs(zip LIBRARIES zlibstatic SYSTEM advapi32)
