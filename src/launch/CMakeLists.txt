eaves_stage(launch eaves_collect eaves_survey)
