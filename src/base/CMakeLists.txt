sconce_unit(USES header PRIVATE dependency::json)
