# CPack runs this on the installed tree before it packs that. It adds what `cmake --install` has no
# need of: the tarball's libraries, others' licence notices, and Debian's conventions.
cmake_policy(VERSION 3.25)
set(prefix "${CPACK_TEMPORARY_INSTALL_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
cmake_path(NORMAL_PATH prefix)
set(doc "${prefix}/share/doc/eaves")

# Sets `libraries` to all that the programs need but the C library, which cannot be
# parted from the machine's loader.
function(find_libraries)
  file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR found
    EXECUTABLES "${prefix}/bin/eaves" "${prefix}/libexec/eaves/eaves-engine"
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  set(libraries "${found}" PARENT_SCOPE)
endfunction()

function(bundle_libraries)
  file(MAKE_DIRECTORY "${prefix}/libexec/eaves/lib")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${prefix}/libexec/eaves/lib/${name}")
  endforeach()
endfunction()

function(ask_dpkg answer)
  execute_process(COMMAND dpkg-query ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

# Copies the notice of the package that each file is from, and the licences that it refers to.
function(add_notices files)
  # dpkg may know a file under /lib or under /usr/lib.
  list(TRANSFORM files REPLACE "^(/usr)?/(.*)" "*/\\2")
  ask_dpkg(owners --search ${files})
  string(REGEX REPLACE ": [^\n]*\n" ";" owners "${owners}")
  list(REMOVE_DUPLICATES owners)
  ask_dpkg(sources --show [[--showformat=${Package}: ${source:Package}=${source:Version}\n]]
    ${owners})
  cmake_host_system_information(RESULT system QUERY DISTRIB_PRETTY_NAME)
  file(WRITE "${doc}/licences/README"
    "Eaves contains these packages of ${system}, unchanged. Each has its notice here.\n"
    "`apt-get source` on that system, with what follows the colon, gets the source.\n\n${sources}")

  # Debian's notice for libiberty names this licence, but does not refer to its text.
  file(COPY /usr/share/common-licenses/LGPL-2.1 DESTINATION "${doc}/licences/common-licenses")

  list(TRANSFORM owners REPLACE ":.*" "")  # the architecture
  foreach(package ${owners})
    file(READ /usr/share/doc/${package}/copyright notice)
    file(WRITE "${doc}/licences/${package}" "${notice}")
    string(REGEX MATCHALL "/usr/share/common-licenses/[-.A-Za-z0-9]*[A-Za-z0-9]" texts "${notice}")
    list(REMOVE_DUPLICATES texts)
    if(texts)
      file(COPY ${texts} DESTINATION "${doc}/licences/common-licenses" FOLLOW_SYMLINK_CHAIN)
    endif()
  endforeach()
endfunction()

file(COPY "${CMAKE_CURRENT_LIST_DIR}/../packaging/libiberty.notice" DESTINATION "${doc}/licences")
if(CPACK_GENERATOR STREQUAL "DEB")
  file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  file(COPY_FILE "${doc}/LICENSE" "${doc}/copyright")
  execute_process(COMMAND gzip -9n "${prefix}/share/man/man1/eaves.1" COMMAND_ERROR_IS_FATAL ANY)
  add_notices("${CPACK_EAVES_COMPILED_IN}")
elseif(CPACK_EAVES_FINISH)
  # The libraries are not the system's, so scripts/package names a command that knows them.
  find_libraries()
  execute_process(COMMAND ${CPACK_EAVES_FINISH} "${prefix}" ${libraries} COMMAND_ERROR_IS_FATAL ANY)
else()
  find_libraries()
  bundle_libraries()
  add_notices("${CPACK_EAVES_COMPILED_IN};${libraries}")
endif()
