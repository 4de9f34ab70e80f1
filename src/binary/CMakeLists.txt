find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_library(iberty_library iberty REQUIRED)
eaves_stage(binary eaves_x86 PkgConfig::elfutils ZLIB::ZLIB LibLZMA::LibLZMA ${iberty_library})
