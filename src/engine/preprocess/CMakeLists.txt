sconce_unit(USES memory recipe)
