eaves_stage(views eaves_profile eaves_machine)
