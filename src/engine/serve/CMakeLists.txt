sconce_unit(USES load)
