sconce_unit(USES protocol log PRIVATE Threads::Threads)
