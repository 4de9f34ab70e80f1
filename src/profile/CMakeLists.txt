eaves_stage(profile eaves_isa)
