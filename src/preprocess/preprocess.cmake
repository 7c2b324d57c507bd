sconce_unit(preprocess SOURCES filters.cpp fit.cpp measuring.cpp preprocessor.cpp reading.cpp
            CUDA kernels.cu mirror.cu USES memory recipe)
