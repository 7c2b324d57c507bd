sconce_unit(task SOURCES anomaly.cpp box_masks.cpp box_parts.cpp classify.cpp detect.cpp layouts.cpp map_check.cpp
                         mapping.cpp outputs.cpp raw.cpp segment.cpp task.cpp
            CUDA kernels.cu USES memory recipe)
