eaves_stage(flow eaves_base)
