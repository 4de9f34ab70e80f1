file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(eaves ${sources})
target_link_libraries(eaves PRIVATE eaves_launch eaves_experiment eaves_store eaves_render CLI11::CLI11)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS EAVES_VERSION="${PROJECT_VERSION}")
# Parsing takes no time worth saving, and optimising CLI11 takes half a minute.
set_source_files_properties(parse.cpp PROPERTIES COMPILE_OPTIONS -O0)

foreach(kind man bash zsh)
  add_custom_command(TARGET eaves POST_BUILD
    COMMAND eaves --generate ${kind} > eaves.${kind} BYPRODUCTS eaves.${kind} VERBATIM)
endforeach()
