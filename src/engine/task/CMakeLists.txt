sconce_unit(USES memory recipe EXCLUDE /settings.cpp) # those belong to recipe
