sconce_unit(USES base os)
