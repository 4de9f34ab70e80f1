# What `cmake --install` puts where. The layout is fixed, since `eaves` finds its parts relative to
# itself, and so the installed tree can be moved.
set(helper_folder libexec/eaves)
set(doc_folder share/doc/eaves)

# The tarball has its libraries in libexec/eaves/lib. DT_RPATH, unlike DT_RUNPATH, also serves their
# own dependencies, and is not outranked by an LD_LIBRARY_PATH that is meant for the user's program.
# The path is final from the start, as CMake would pad one that it has to rewrite with empty entries,
# which mean the working directory.
function(eaves_install_program target folder run_path)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH ${run_path} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

# Every other program and library that a stage makes is a helper. Those libraries are loaded into
# the user's program, so they get no run path and may need nothing but the C library.
get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME name)
  if(NOT name IN_LIST stages)
    continue()
  endif()
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(target STREQUAL "eaves")
      eaves_install_program(${target} bin $ORIGIN/../${helper_folder}/lib)
    elseif(type STREQUAL "EXECUTABLE")
      eaves_install_program(${target} ${helper_folder} $ORIGIN/lib)
    elseif(type MATCHES "^(MODULE|SHARED)_LIBRARY$")
      install(TARGETS ${target} DESTINATION ${helper_folder})
    endif()
  endforeach()
endforeach()

set(generated ${PROJECT_BINARY_DIR}/src/cli)
install(FILES ${generated}/eaves.man DESTINATION share/man/man1 RENAME eaves.1)
install(FILES ${generated}/eaves.bash DESTINATION share/bash-completion/completions RENAME eaves)
install(FILES ${generated}/eaves.zsh DESTINATION share/zsh/site-functions RENAME _eaves)

install(DIRECTORY include/ DESTINATION include)

# As in the checkout, so that links between the pages hold.
install(FILES README.md LICENSE DESTINATION ${doc_folder})
install(FILES bench/README.md DESTINATION ${doc_folder}/bench)
install(FILES scripts/packages DESTINATION ${doc_folder}/scripts)
install(DIRECTORY docs DESTINATION ${doc_folder})
install(DIRECTORY examples DESTINATION share/eaves USE_SOURCE_PERMISSIONS
  PATTERN CMakeLists.txt EXCLUDE PATTERN *.eaves EXCLUDE PATTERN __pycache__ EXCLUDE)
file(CREATE_LINK ../../eaves/examples ${generated}/examples SYMBOLIC)
install(FILES ${generated}/examples DESTINATION ${doc_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME eaves)
set(CPACK_PACKAGE_FILE_NAME eaves-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "The Eaves authors")
set(CPACK_PACKAGE_DESCRIPTION
"Eaves runs a Linux x86-64 program once, and tells how many floating-point
operations and bytes each function and loop did, how fast, and how far below
the machine's roofs. It needs no rebuild, no root and no hardware counters.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/finish_package.cmake)
# A file from each library that is static or consists of headers, and so is compiled into ours.
set(CPACK_EAVES_COMPILED_IN ${CLI11_CONFIG} ${nlohmann_json_CONFIG} ${xbyak_CONFIG}
  ${iberty_library})

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS xdg-utils)
include(CPack)
