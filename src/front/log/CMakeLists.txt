sconce_unit(USES base os PRIVATE dependency::spdlog Threads::Threads)
