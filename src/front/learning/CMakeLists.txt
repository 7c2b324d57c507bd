sconce_unit(USES session PRIVATE dependency::json)
