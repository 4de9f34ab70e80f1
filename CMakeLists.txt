cmake_minimum_required(VERSION 3.25)
project(Eaves VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Exact FLOP counts and a roofline from one run of an unmodified program")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

option(EAVES_TESTS "Build the tests" ON)
option(EAVES_SANITIZE "Build with ASan and UBSan, and without the engine: see scripts/sanitize" OFF)

include(cmake/dependencies.cmake)
include(cmake/stage.cmake)

# The pipeline: each stage includes only stages listed before it.
set(stages base x86 flow memory capture engine binary machine profile collect store views render cli)

if(EAVES_SANITIZE)
  # The engine shares its address space with the program, and leaves no room for a sanitizer.
  list(REMOVE_ITEM stages engine)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

foreach(stage IN LISTS stages)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${stage}/CMakeLists.txt)
    add_subdirectory(src/${stage})
  endif()
endforeach()

add_subdirectory(examples)
include(cmake/install.cmake)

if(EAVES_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
