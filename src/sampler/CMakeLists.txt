add_library(eaves-sampler MODULE
  sampler.cpp loaded_objects.cpp own_process.cpp
  ../survey/sample_store.cpp ../survey/call_frames.cpp ../survey/unwind.cpp)
target_include_directories(eaves-sampler PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(eaves-sampler SYSTEM PRIVATE ${elfutils_INCLUDE_DIRS})  # for dwarf.h
set_target_properties(eaves-sampler PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# It brings only the C library into the program, and its handler must not enter the lazy resolver.
target_compile_options(eaves-sampler PRIVATE -fno-exceptions -fno-rtti -fasynchronous-unwind-tables)
target_link_libraries(eaves-sampler PRIVATE Threads::Threads ${CMAKE_DL_LIBS})  # before glibc 2.34
target_link_options(eaves-sampler PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--as-needed,--exclude-libs,ALL,-z,now,-z,defs)
