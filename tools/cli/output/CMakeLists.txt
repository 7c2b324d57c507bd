sconce_cli_unit(USES inputs)
