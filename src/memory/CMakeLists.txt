eaves_stage(memory eaves_base)
# Every processor that the engine runs on has popcnt, and each evicted line needs it. Vectorising
# would load in pairs what was just stored singly, which stalls.
target_compile_options(eaves_memory PRIVATE -mpopcnt -fno-tree-vectorize)
