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

# Each stage is compiled as one file, which is several times faster from scratch, for the linter too.
# So private names must be unique within a stage.
option(CMAKE_UNITY_BUILD "Compile each stage as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/dependencies.cmake)
include(cmake/stage.cmake)

# The pipeline: each stage includes only stages listed before it.
set(stages base isa x86 flow memory dependence capture engine binary machine profile survey sampler
  trace collect launch experiment analysis store views render cli)

if(EAVES_SANITIZE)
  # These share their address space with the program, and leave no room for a sanitizer.
  list(REMOVE_ITEM stages engine sampler)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

foreach(stage IN LISTS stages)
  add_subdirectory(src/${stage})
endforeach()

add_subdirectory(examples)
include(cmake/install.cmake)

if(EAVES_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
