sconce_unit(USES backend cpu PRIVATE dependency::json)
