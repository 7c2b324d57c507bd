sconce_unit(task SOURCES anomaly.cpp box_masks.cpp box_merger.cpp box_pairing.cpp box_parts.cpp classify.cpp detect.cpp
                         layouts.cpp map_check.cpp mapping.cpp outline.cpp outputs.cpp raw.cpp regions.cpp
                         run_history.cpp segment.cpp stitcher.cpp task.cpp
            CUDA kernels.cu USES memory recipe)
