# Makes the library eaves_NAME from every source below the current folder. The remaining arguments
# are the targets that it uses.
function(eaves_stage name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(eaves_${name} STATIC ${sources})
  target_include_directories(eaves_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(eaves_${name} PUBLIC ${ARGN})
endfunction()
