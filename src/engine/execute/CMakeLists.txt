sconce_unit(USES backend preprocess task)
