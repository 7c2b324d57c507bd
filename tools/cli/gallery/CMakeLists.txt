sconce_cli_unit(USES results PRIVATE dependency::stb)

# Adds the page's files to `code` as a C++ array. It is a list of numbers, because MSVC limits the length of a string.
function(embed name)
    set(bytes "")
    foreach(file IN LISTS ARGN)
        file(READ page/${file} hex HEX)
        string(APPEND bytes ${hex})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
    endforeach()
    string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
    set(code "${code}constexpr unsigned char ${name}[] = {\n${bytes}};\n" PARENT_SCOPE)
endfunction()

set(code "")
embed(page_html page.html)
embed(page_css page.css gallery.css)
# One module, in which each file may use those before it.
embed(page_js elements.js rows.js charts.js overview.js thresholds.js figures.js picture.js viewer.js gallery.js main.js)
file(CONFIGURE OUTPUT page_files.inc CONTENT "${code}")
target_include_directories(sconce_cli_gallery PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
