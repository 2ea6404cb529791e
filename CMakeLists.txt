cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release is_release)
cmake_dependent_option(WEFT_DAEMON "Build weftd as well as weft" ON "LINUX;NOT CMAKE_CROSSCOMPILING" OFF)
cmake_dependent_option(WEFT_STATIC "Link weft as one file that needs no library" ${is_release} "NOT APPLE" OFF)
cmake_dependent_option(WEFT_TESTS "Build the unit tests and benchmarks" ON WEFT_DAEMON OFF)
option(WEFT_FUZZ "Build the libFuzzer targets; see scripts/fuzz" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)

add_library(weft_options INTERFACE)
target_include_directories(weft_options INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_compile_options(weft_options INTERFACE -Wall -Wextra -Werror -Wno-missing-field-initializers)
# g++ 12 reports these three falsely inside std::string and std::optional once it optimises.
target_compile_options(weft_options INTERFACE
                       "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized;-Wno-array-bounds>")
target_compile_definitions(weft_options INTERFACE WEFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft_options INTERFACE Threads::Threads Boost::headers nlohmann_json::nlohmann_json weft::fmt)

# The middle layer uses only common; daemon and client use the middle layer and never each other.
weft_library(weft_common FOLDERS common USES weft::yaml weft::crypto weft::url weft::utf8proc)
weft_library(weft_matrix FOLDERS matrix USES weft_common weft::re2)
weft_library(weft_supervisor FOLDERS runners/supervisor USES weft_common weft::re2)
weft_library(weft_launcher FOLDERS runners/launcher USES weft_common)
weft_library(weft_settings FOLDERS runners/settings USES weft_common)
weft_library(weft_cache FOLDERS runners/cache USES weft_launcher weft_supervisor weft::zstd)
weft_library(weft_check FOLDERS runners/check USES weft_common weft::archive weft::re2)
weft_library(weft_reports FOLDERS dashboards/reports dashboards/report_page USES weft_common weft::re2 weft::zstd)

weft_list_folder(client/commands WEFT_COMMAND commands.inc)
weft_library(weft_client FOLDERS client USES weft_matrix weft_supervisor weft_launcher weft_cache weft_settings
                                             weft_check weft_reports weft::ssl weft::zstd weft::pugixml)
add_executable(weft client/main.cpp)
target_link_libraries(weft PRIVATE weft_client)
if(WEFT_STATIC)
  include(cmake/Static.cmake)
endif()
if(WIN32)
  include(cmake/Windows.cmake)
endif()

# Each file of cmake/embed compiles data into a library.
include(cmake/embed/rules.cmake)
include(cmake/embed/workers.cmake)

if(WEFT_DAEMON)
  # libcurl cannot be linked statically, so the pools stay out of the client.
  weft_library(weft_pools FOLDERS runners/pools USES weft_settings CURL::libcurl)
  weft_list_folder(daemon/api/routes WEFT_ROUTES routes.inc)
  weft_library(weft_daemon FOLDERS daemon USES weft_matrix weft_supervisor weft_pools weft_reports SQLite::SQLite3
                                               spdlog::spdlog weft::ssl weft::zstd)
  add_executable(weftd daemon/main.cpp)
  target_link_libraries(weftd PRIVATE weft_daemon)
  include(cmake/embed/dashboard.cmake)
  include(cmake/embed/migrations.cmake)
  include(cmake/embed/openapi.cmake)
  include(cmake/Install.cmake)
endif()
if(WEFT_TESTS)
  include(cmake/Tests.cmake)
endif()
if(WEFT_FUZZ)
  include(cmake/Fuzz.cmake)
endif()
