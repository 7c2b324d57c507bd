sconce_command(USES files PRIVATE dependency::zip)
