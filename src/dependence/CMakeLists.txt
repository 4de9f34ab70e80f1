eaves_stage(dependence eaves_isa eaves_flow eaves_memory)
