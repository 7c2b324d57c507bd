sconce_unit(USES protocol PRIVATE dependency::json)
