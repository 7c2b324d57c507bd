sconce_dependency(zip HEADERS zip.h LIBRARIES zip VCPKG libzip libzip::zip)
sconce_unit(USES memory PRIVATE dependency::json dependency::zip EXCLUDE /)
sconce_add_folders()
