sconce_unit(USES result PRIVATE dependency::json)
