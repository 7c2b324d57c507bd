sconce_unit(USES image pipeline PRIVATE dependency::json)
set_source_files_properties(tuning.cpp PROPERTIES COMPILE_DEFINITIONS SCONCE_VERSION="${PROJECT_VERSION}")
