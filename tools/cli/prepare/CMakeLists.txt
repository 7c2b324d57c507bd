sconce_command()
