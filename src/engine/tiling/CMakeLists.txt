sconce_unit(USES execute)
