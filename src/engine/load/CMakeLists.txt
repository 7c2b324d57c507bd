sconce_unit(USES image pipeline PRIVATE dependency::json)
