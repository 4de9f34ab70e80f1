# Makes the library eaves_page, which holds the interactive page as the string `eaves_html`. Where
# Node.js or its packages cannot be had, the string is empty and all else works.
option(EAVES_PAGE "Bundle the interactive page, which takes Node.js and npm" ON)

set(web ${PROJECT_SOURCE_DIR}/web)
set(bundling ${PROJECT_BINARY_DIR}/web)

# Installs the locked packages in the build folder, once for each lock file. Sets `lack` to why not.
function(eaves_install_web_packages)
  find_program(EAVES_NODE NAMES node nodejs)
  find_program(EAVES_NPM npm)
  if(NOT EAVES_NODE OR NOT EAVES_NPM)
    set(lack "Node.js and npm were not found" PARENT_SCOPE)
    return()
  endif()
  foreach(name package.json package-lock.json bundle.js)
    configure_file(${web}/${name} ${bundling}/${name} COPYONLY)
  endforeach()
  file(SHA256 ${web}/package-lock.json lock)
  set(stamp ${bundling}/node_modules/.${lock})
  if(EXISTS ${stamp})
    return()
  endif()
  execute_process(
    COMMAND ${EAVES_NPM} ci --omit=dev --ignore-scripts --engine-strict --no-audit --no-fund
            --prefer-offline --fetch-retries=1
    WORKING_DIRECTORY ${bundling} TIMEOUT 180
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE messages)
  if(status EQUAL 0)
    file(TOUCH ${stamp})
  else()
    set(lack "`npm ci` failed\n${messages}" PARENT_SCOPE)
  endif()
endfunction()

if(EAVES_PAGE)
  eaves_install_web_packages()
endif()

set(contents "")
if(DEFINED lack)
  message(WARNING "This build will lack the interactive page, since ${lack}.")
elseif(EAVES_PAGE)
  file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
  add_custom_command(OUTPUT ${bundling}/page.html
    COMMAND ${EAVES_NODE} ${bundling}/bundle.js ${web}/src ${bundling}/page.html
    DEPENDS ${web_sources} ${web}/tsconfig.json ${bundling}/bundle.js ${bundling}/package-lock.json
    COMMENT "Bundling the page" VERBATIM)
  set_source_files_properties(${bundling}/page.s PROPERTIES OBJECT_DEPENDS ${bundling}/page.html)
  set(contents [[.incbin "page.html"]])
endif()

# The assembler takes in a file of any size at once, where a compiler would parse every byte.
enable_language(ASM)
file(CONFIGURE OUTPUT ${bundling}/page.s CONTENT [[
.section .note.GNU-stack, "", %progbits
.section .rodata
.globl eaves_html
eaves_html:
${contents}
.byte 0
]])
add_library(eaves_page STATIC ${bundling}/page.s)
target_include_directories(eaves_page PRIVATE ${bundling})
