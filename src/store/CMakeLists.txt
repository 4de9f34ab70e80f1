eaves_stage(store eaves_profile SQLite::SQLite3)
