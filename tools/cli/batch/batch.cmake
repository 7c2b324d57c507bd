set(parts arguments cores csv files folder_lock image_files inputs inspector interrupts merge npy options outputs overlap
          path_list record result_folder roster run search tally watch)
list(TRANSFORM parts REPLACE ".+" "batch/\\0.cpp")
target_sources(sconce_cli PRIVATE ${parts})
