sconce_unit(USES recorder rules transport PRIVATE dependency::json Threads::Threads)
