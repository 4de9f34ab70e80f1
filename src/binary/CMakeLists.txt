find_package(ZLIB REQUIRED)
eaves_stage(binary eaves_base PkgConfig::elfutils ZLIB::ZLIB)
