sconce_command(USES files)
