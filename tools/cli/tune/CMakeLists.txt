sconce_command(USES files inputs results)
