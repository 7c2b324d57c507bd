sconce_cli_unit()
