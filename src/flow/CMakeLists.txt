eaves_stage(flow eaves_x86)
