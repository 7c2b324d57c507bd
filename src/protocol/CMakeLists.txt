sconce_unit(USES base os PRIVATE dependency::json)
