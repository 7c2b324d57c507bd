sconce_command(USES gallery metrics run)
