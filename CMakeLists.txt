cmake_minimum_required(VERSION 3.20)
project(ensue VERSION 0.1.0 LANGUAGES C CXX)

option(ENSUE_WERROR "Treat warnings as errors" OFF)
option(ENSUE_FUZZ "Build the fuzz targets, which takes Clang" OFF)
option(ENSUE_ONLY_LIBRARY "Build only libensue, as the Python package does" OFF)
set(ENSUE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(ENSUE_WERROR OR ENSUE_SANITIZE OR ENSUE_FUZZ)
  set(is_test_build ON)
endif()
option(ENSUE_ASSERT "Check assertions in an optimised build too" ${is_test_build})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Fused multiply-add would make the last bit of a result depend on the machine.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -g)
if(ENSUE_WERROR)
  add_compile_options(-Werror)
endif()
if(ENSUE_ASSERT)
  add_compile_options(-UNDEBUG)
endif()
if(ENSUE_FUZZ)
  set(ENSUE_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(ENSUE_SANITIZE)
  add_compile_options(-fsanitize=${ENSUE_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${ENSUE_SANITIZE})
elseif(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

find_package(PkgConfig REQUIRED)
find_package(LibXml2 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(GMP REQUIRED IMPORTED_TARGET gmp)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(XXHASH REQUIRED libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.c src/connect/*.c)
list(REMOVE_ITEM library_sources ${command_sources})

set(library_dependencies
  simdjson::simdjson LibXml2::LibXml2 PkgConfig::GMP PkgConfig::PCRE2 PkgConfig::ZSTD ZLIB::ZLIB
  Threads::Threads m)

# With all its symbols, for the command and the tests. Those that are installed are made from it.
add_library(ensue_library STATIC ${library_sources})
set_target_properties(ensue_library PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
target_compile_options(ensue_library PRIVATE -fno-semantic-interposition
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
target_include_directories(ensue_library PUBLIC include src)
target_compile_definitions(ensue_library PUBLIC _GNU_SOURCE ENSUE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ensue_library PUBLIC ${library_dependencies})

include(cmake/libraries.cmake)
if(ENSUE_ONLY_LIBRARY)
  return()
endif()

add_executable(ensue ${command_sources})
target_link_libraries(ensue PRIVATE ensue_library)

include(cmake/brokers.cmake)
include(cmake/install.cmake)
add_subdirectory(bench)

add_executable(embed examples/embed.c)
target_link_libraries(embed PRIVATE ensue_shared)

add_executable(api_test tests/engine/api_test.c)
target_link_libraries(api_test PRIVATE ensue_static)
set_target_properties(embed api_test PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

add_executable(cut_everywhere tests/support/cut_everywhere.c)
target_link_libraries(cut_everywhere PRIVATE memory_host)

add_library(fail_nth MODULE tests/support/fail_nth.c)
target_compile_definitions(fail_nth PRIVATE _GNU_SOURCE)
set_target_properties(fail_nth PROPERTIES C_VISIBILITY_PRESET default)

add_executable(csv_scan_test tests/formats/csv_scan_test.c)
target_link_libraries(csv_scan_test PRIVATE ensue_library)

add_executable(match_test tests/match/match_test.c tests/match/automaton_test.c
               tests/match/replay_test.c)
target_link_libraries(match_test PRIVATE ensue_library)

add_library(memory_host STATIC tests/support/memory_host.c)
target_include_directories(memory_host PUBLIC tests/support src)
target_compile_definitions(memory_host PUBLIC _GNU_SOURCE)
target_link_libraries(memory_host PUBLIC $<IF:$<BOOL:${ENSUE_FUZZ}>,ensue_library,ensue_static>)

add_executable(allocation_test tests/engine/allocation_test.c)
target_link_libraries(allocation_test PRIVATE memory_host)

# Compiled in every build, so that it is kept in step and linted.
add_library(fuzz_targets OBJECT tests/fuzz/targets.c)
target_link_libraries(fuzz_targets PUBLIC memory_host)
if(ENSUE_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
