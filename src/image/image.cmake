sconce_unit(image SOURCES bmp.cpp captions.cpp container.cpp decode.cpp draw.cpp jpeg.cpp png.cpp pnm.cpp tiff.cpp
                          tiff_file.cpp tiff_samples.cpp webp.cpp
            USES base PRIVATE dependency::opencv dependency::jpeg dependency::png dependency::tiff dependency::webp)
