sconce_cli_unit(USES labels)
