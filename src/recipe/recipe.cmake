sconce_unit(recipe SOURCES golden.cpp input.cpp labels.cpp output.cpp pipeline.cpp recipe.cpp section.cpp tiling.cpp
                           ultralytics.cpp
            USES base PRIVATE dependency::json)
