eaves_stage(render eaves_views)
