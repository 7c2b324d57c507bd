sconce_command(USES output)
