sconce_cli_unit(USES files)
