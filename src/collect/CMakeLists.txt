eaves_stage(collect eaves_base eaves_x86 eaves_flow)
