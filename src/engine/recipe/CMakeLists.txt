sconce_unit(USES protocol PRIVATE dependency::json)

# A task's settings lie in its own folder. They are built here, so that reading a recipe needs nothing of LibTorch.
file(GLOB task_settings CONFIGURE_DEPENDS ../task/*/settings.cpp)
target_sources(sconce_recipe PRIVATE ${task_settings})
