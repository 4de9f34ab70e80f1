eaves_stage(machine eaves_x86 PkgConfig::hwloc nlohmann_json::nlohmann_json xbyak::xbyak
  Threads::Threads)
