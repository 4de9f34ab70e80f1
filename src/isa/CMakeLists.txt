eaves_stage(isa eaves_base)
