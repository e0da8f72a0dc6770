cmake_minimum_required(VERSION 3.25)
project(scanbound VERSION 0.1.0 LANGUAGES CXX)

option(SCANBOUND_WERROR "Treat compiler warnings as errors" OFF)
option(SCANBOUND_TESTS "Build the tests and benchmarks" ON)
set(SCANBOUND_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize= takes them")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O1")  # The program mostly waits for a server, and -O2 takes much longer to compile.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed,--gc-sections)
if(SCANBOUND_WERROR)
  add_compile_options(-Werror)
endif()
if(SCANBOUND_SANITIZE)
  set(sanitizer_flag -fsanitize=${SCANBOUND_SANITIZE})
  add_compile_options(${sanitizer_flag} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-Wno-tsan)  # Asio has fences, which ThreadSanitizer ignores: that hides no race.
  add_link_options(${sanitizer_flag})
  # One unit for each folder, so that the templates its files share are instrumented once.
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  add_compile_options(-Wno-subobject-linkage)  # It takes a unit's files for headers.
endif()

find_package(Boost 1.91 CONFIG REQUIRED COMPONENTS url)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(PostgreSQL 17 REQUIRED)
find_package(libpqxx 8 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # Before CMake 4.3
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

# Most of a small file's compile time goes to these headers.
function(precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <condition_variable> <filesystem> <functional> <map>
    <memory> <mutex> <optional> <ranges> <set> <string> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h> ${ARGN})
endfunction()

add_subdirectory(service)
add_subdirectory(deploy/package)

if(SCANBOUND_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
