sconce_dependency(yaml HEADERS yaml.h LIBRARIES yaml VCPKG yaml yaml)
sconce_dependency(rapidxml HEADERS rapidxml/rapidxml.hpp)
sconce_cli_unit(USES inputs results PRIVATE dependency::yaml dependency::rapidxml)
