sconce_add_folders()
