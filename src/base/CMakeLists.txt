if(WIN32)
    sconce_unit(USES header PRIVATE bcrypt)
else() # static, so that the front library needs no file beside it
    sconce_dependency(crypto HEADERS openssl/sha.h LIBRARIES libcrypto.a)
    sconce_unit(USES header PRIVATE dependency::crypto)
endif()
target_link_libraries(sconce_base PUBLIC dependency::json)
