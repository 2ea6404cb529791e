# One Catch2 program for each folder of tests/unit, and one program for each file of tests/bench.
find_package(Catch2 2 REQUIRED)
enable_testing()

file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE "${PROJECT_SOURCE_DIR}/tests/unit" tests/unit/*)
foreach(folder IN LISTS folders)
  weft_sources(sources tests/unit/${folder})
  if(NOT sources)
    continue()
  endif()
  # tests/unit/daemon_logs tests the library weft_daemon.
  string(REGEX REPLACE "_.*" "" library "${folder}")
  add_executable(unit_${folder} ${sources})
  weft_group_by_directory(unit_${folder} ${sources})
  target_link_libraries(unit_${folder} PRIVATE weft_${library} weft_settings Catch2::Catch2WithMain)
  # Optimising test code would cost more time than it saves.
  target_compile_options(unit_${folder} PRIVATE -O0)
  add_test(NAME unit_${folder} COMMAND unit_${folder} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS tests/bench/*.cpp)
foreach(source IN LISTS benchmarks)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(bench_${name} EXCLUDE_FROM_ALL "${source}")
  target_link_libraries(bench_${name} PRIVATE weft_daemon)
endforeach()
