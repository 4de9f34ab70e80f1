eaves_stage(survey eaves_base eaves_x86 eaves_capture eaves_binary eaves_profile Threads::Threads)
