sconce_cli_unit(USES console PRIVATE dependency::cli11)
