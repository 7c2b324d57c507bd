sconce_unit(task SOURCES anomaly.cpp box_masks.cpp classify.cpp detect.cpp layouts.cpp mapping.cpp outputs.cpp raw.cpp
                         segment.cpp task.cpp
            CUDA kernels.cu USES memory recipe)
