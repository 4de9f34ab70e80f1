eaves_stage(store eaves_machine eaves_profile SQLite::SQLite3)
