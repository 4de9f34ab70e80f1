# These make up the fast path, which runs before the vector registers are saved. Its functions are
# marked `flatten`, which keeps out other files' copies of inline functions, and
# scripts/check-fast-path checks the outcome.
set(fast_path tree/contexts.cpp tree/links.cpp dispatch/follow.cpp dispatch/fast_growth.cpp
  clients/handover/handovers.cpp clients/handover/runtimes.cpp
  clients/memory_tracing/allocators.cpp clients/mpi/calls.cpp clients/mpi/volumes.cpp
  clients/openmp/constructs.cpp clients/python/python_hooks.cpp)
add_library(eaves_engine_fast_path OBJECT ${fast_path})
target_link_libraries(eaves_engine_fast_path PUBLIC eaves_capture xbyak::xbyak)
target_compile_options(eaves_engine_fast_path PRIVATE -g -O3 -mgeneral-regs-only -mpopcnt -fno-builtin)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${fast_path})
add_executable(eaves-engine ${sources})
target_link_libraries(eaves-engine PRIVATE eaves_engine_fast_path ${CMAKE_DL_LIBS})

# The signal handler runs with the program's FS base, where a stack protector would find no canary.
# Symbols are bound at the start, and few libraries loaded, because every process pays for this.
target_compile_options(eaves_engine_fast_path PUBLIC -fPIE -fno-stack-protector)
target_compile_definitions(eaves_engine_fast_path PUBLIC XBYAK_NO_OP_NAMES)
# The fast path is held to the aliasing rules, which spares it many loads.
target_compile_options(eaves-engine PRIVATE -fno-strict-aliasing)
# With its own copy of fmt the engine does without libfmt.so, which would load the shared libstdc++.
target_compile_definitions(eaves-engine PRIVATE FMT_HEADER_ONLY)
target_link_options(eaves-engine PRIVATE -pie -static-libstdc++ -static-libgcc LINKER:-z,now)

# Loaded by programs that use ITT. The engine looks for it in its own folder.
add_library(eaves-itt MODULE clients/regions/itt.c)
target_include_directories(eaves-itt PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(eaves-itt PRIVATE -nostdlib)
set_target_properties(eaves-itt PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(eaves-engine eaves-itt)
