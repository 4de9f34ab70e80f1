eaves_stage(views eaves_analysis eaves_machine)
