# cmake -DOUTPUT=FILE -P embed.cmake writes the page's files as C++ arrays. They are lists of numbers, because MSVC limits
# the length of a string.
function(embed name)
    set(bytes "")
    foreach(file IN LISTS ARGN)
        file(READ ${CMAKE_CURRENT_LIST_DIR}/page/${file} hex HEX)
        string(APPEND bytes ${hex})
    endforeach()
    string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
    set(code "${code}constexpr unsigned char ${name}[] = {\n${bytes}};\n" PARENT_SCOPE)
endfunction()

embed(page_html page.html)
embed(page_css page.css gallery.css)
# One module, in which each file may use those before it.
embed(page_js elements.js rows.js charts.js overview.js thresholds.js figures.js picture.js viewer.js gallery.js main.js)
file(WRITE ${OUTPUT} "${code}")
