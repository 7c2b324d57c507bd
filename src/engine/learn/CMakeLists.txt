sconce_unit(USES image serve patchcore PRIVATE dependency::json dependency::opencv)
