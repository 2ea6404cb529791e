# One libFuzzer program for each file of tests/fuzz. scripts/fuzz sets the compiler and the sanitizers.
file(GLOB targets CONFIGURE_DEPENDS tests/fuzz/*.cpp)
foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(fuzz_${name} "${source}")
  target_link_libraries(fuzz_${name} PRIVATE weft_matrix weft_supervisor)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
# The whole client would double the time to build.
target_sources(fuzz_ninja_log PRIVATE client/costs/ninja_log.cpp client/costs/test_times.cpp)
target_link_libraries(fuzz_ninja_log PRIVATE weft::pugixml)
target_link_libraries(fuzz_linkage PRIVATE weft_check)
target_link_libraries(fuzz_package PRIVATE weft_check)
