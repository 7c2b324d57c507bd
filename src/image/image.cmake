sconce_unit(image SOURCES container.cpp decode.cpp draw.cpp jpeg.cpp tiff.cpp USES base
            PRIVATE dependency::opencv $<TARGET_NAME_IF_EXISTS:dependency::jpeg>)
