eaves_stage(trace eaves_base)
