sconce_unit(image SOURCES bmp.cpp captions.cpp container.cpp decode.cpp draw.cpp jpeg.cpp png.cpp pnm.cpp tiff.cpp
                          tiff_file.cpp tiff_samples.cpp webp.cpp
            USES base PRIVATE dependency::opencv dependency::jpeg dependency::png dependency::tiff dependency::webp)
if(MSVC) # it warns of every setjmp in C++, and of the padding before a jmp_buf
    set_source_files_properties(image/jpeg.cpp image/png.cpp PROPERTIES COMPILE_OPTIONS "/wd4611;/wd4324")
endif()
