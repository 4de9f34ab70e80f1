eaves_stage(capture eaves_base eaves_x86 eaves_flow eaves_memory)
