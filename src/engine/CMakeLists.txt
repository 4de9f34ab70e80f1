file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(eaves-engine ${sources})
target_link_libraries(eaves-engine PRIVATE eaves_capture xbyak::xbyak)

# The signal handler runs with the program's FS base, where a stack protector would find no canary.
# Symbols are bound at the start, and few libraries loaded, because every process pays for this.
target_compile_options(eaves-engine PRIVATE -fPIE -fno-stack-protector -fno-strict-aliasing)
target_compile_definitions(eaves-engine PRIVATE XBYAK_NO_OP_NAMES)
target_link_options(eaves-engine PRIVATE -pie -static-libstdc++ -static-libgcc LINKER:-z,now)

# The gate calls these without saving the vector registers.
set_source_files_properties(tree/follow.cpp mpi/calls.cpp mpi/volumes.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-mgeneral-regs-only;-fno-builtin")

# Loaded by programs that use ITT. The engine looks for it in its own folder.
add_library(eaves-itt MODULE itt/itt.c)
target_include_directories(eaves-itt PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(eaves-itt PRIVATE -nostdlib)
set_target_properties(eaves-itt PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(eaves-engine eaves-itt)
