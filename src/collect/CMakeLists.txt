pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
eaves_stage(collect eaves_base eaves_x86 eaves_flow eaves_dependence eaves_capture eaves_binary
  eaves_profile eaves_trace PkgConfig::md)
