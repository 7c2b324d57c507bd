set(parts arguments cores csv file_version files folder_lock image_files inputs inspector interrupts merge npy options
          outputs overlap path_list record result_folder input_manifest run search tally text_file watch)
list(TRANSFORM parts REPLACE ".+" "batch/\\0.cpp")
target_sources(sconce_cli PRIVATE ${parts})
