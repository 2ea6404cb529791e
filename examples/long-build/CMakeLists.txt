cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 75 80 90 CACHE STRING "The GPUs to build for")
project(sorters CXX CUDA)

# As in CUTLASS, one template is compiled many times, each time in a file of its own.
add_executable(sorters main.cpp)
foreach(key int float double)
  foreach(items 2 4 8 16)
    add_library(sort_${key}_${items} OBJECT sort.cu)
    target_compile_definitions(sort_${key}_${items} PRIVATE SORTED_TYPE=${key} SORTED_ITEMS=${items})
    target_link_libraries(sorters PRIVATE sort_${key}_${items})
  endforeach()
endforeach()
