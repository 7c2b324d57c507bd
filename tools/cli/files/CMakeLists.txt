sconce_cli_unit(USES console)
