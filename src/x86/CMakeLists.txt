eaves_stage(x86 eaves_isa Zydis::Zydis)
