eaves_stage(analysis eaves_profile eaves_x86)
