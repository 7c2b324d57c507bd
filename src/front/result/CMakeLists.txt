sconce_unit(USES transport PRIVATE dependency::json)
