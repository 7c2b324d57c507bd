sconce_unit(preprocess SOURCES filters.cpp fit.cpp preprocessor.cpp reading.cpp CUDA kernels.cu mirror.cu
            USES memory recipe)
