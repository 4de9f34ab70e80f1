eaves_stage(profile eaves_base eaves_x86)
