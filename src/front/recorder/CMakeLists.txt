sconce_unit(USES result rules PRIVATE dependency::json Threads::Threads)
