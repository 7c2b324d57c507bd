sconce_cli_unit(USES files PRIVATE dependency::stb)
target_sources(sconce_cli_results PRIVATE stb.c)
if(SCONCE_SANITIZE) # its JPEG writer shifts spent bits out of a signed int
    set_source_files_properties(stb.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift)
endif()
