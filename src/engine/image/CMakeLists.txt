sconce_unit(USES execute PRIVATE dependency::opencv dependency::jpeg dependency::png dependency::tiff dependency::webp)
if(MSVC) # it warns of every setjmp in C++, and of the padding before a jmp_buf
    set_source_files_properties(jpeg.cpp png.cpp PROPERTIES COMPILE_OPTIONS "/wd4611;/wd4324")
endif()
