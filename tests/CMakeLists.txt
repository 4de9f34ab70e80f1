add_subdirectory(unit)
add_subdirectory(roof_kernels)
