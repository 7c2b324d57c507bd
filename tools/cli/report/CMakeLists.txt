sconce_command(USES gallery)
