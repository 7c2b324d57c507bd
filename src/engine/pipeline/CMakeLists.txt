sconce_unit(USES tiling)
