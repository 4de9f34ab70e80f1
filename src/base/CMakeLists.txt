eaves_stage(base fmt::fmt)
