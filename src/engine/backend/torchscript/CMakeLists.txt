sconce_unit(USES backend PRIVATE sconce_cpu sconce_libtorch dependency::json)
