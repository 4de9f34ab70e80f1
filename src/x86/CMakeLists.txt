eaves_stage(x86 eaves_base Zydis::Zydis)
