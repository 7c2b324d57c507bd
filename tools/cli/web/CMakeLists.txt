sconce_command(USES inputs)
