sconce_dependency(charls HEADERS charls/charls.h LIBRARIES charls VCPKG charls charls)
sconce_dependency(dcmtk HEADERS dcmtk/dcmdata/dcdatset.h LIBRARIES dcmjpeg dcmdata oflog ofstd
                  VCPKG DCMTK DCMTK::dcmjpeg)
sconce_dependency(gif HEADERS gif_lib.h LIBRARIES gif VCPKG GIF GIF::GIF)
sconce_dependency(openjpeg HEADERS openjpeg-2.5/openjpeg.h LIBRARIES openjp2 VCPKG OpenJPEG openjp2)

set(libraries charls dcmtk gif jpeg opencv openjpeg png tiff webp)
list(TRANSFORM libraries PREPEND dependency::)
sconce_unit(USES execute PRIVATE ${libraries})
if(MSVC) # it warns of every setjmp in C++, and of the padding before a jmp_buf
    set_source_files_properties(jpeg.cpp png.cpp PROPERTIES COMPILE_OPTIONS "/wd4611;/wd4324")
endif()
