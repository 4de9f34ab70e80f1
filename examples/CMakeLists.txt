add_executable(poisson poisson.c)
target_compile_options(poisson PRIVATE -O3 -g -march=native -fopenmp-simd -fno-math-errno)
target_link_libraries(poisson PRIVATE m)
set_target_properties(poisson PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The tutorial finds its program at the same place beside a built and an installed `eaves`.
configure_file(product.c ${PROJECT_BINARY_DIR}/share/eaves/examples/product.c COPYONLY)
