sconce_command(USES results)
