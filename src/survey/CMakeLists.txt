eaves_stage(survey eaves_base eaves_flow eaves_capture eaves_binary eaves_profile Threads::Threads)
