eaves_stage(memory eaves_base)
# Every processor that the engine runs on has it, and each evicted line needs it.
set_source_files_properties(hierarchy.cpp PROPERTIES COMPILE_OPTIONS -mpopcnt)
