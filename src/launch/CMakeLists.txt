eaves_stage(launch eaves_collect)
