find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

add_library(scanbound_harness STATIC harness/database.cpp harness/program.cpp)
target_include_directories(scanbound_harness PUBLIC .)
target_link_libraries(scanbound_harness PUBLIC scanbound_demo scanbound_daemon)
target_compile_definitions(scanbound_harness PUBLIC
  SCANBOUND_PROGRAM="$<TARGET_FILE:scanbound>" SCANBOUND_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(scanbound_harness scanbound)

# One program per folder, so that its tests share one server.
foreach(suite unit live e2e)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(scanbound_${suite} ${sources})
  target_compile_options(scanbound_${suite} PRIVATE -O0)  # Tests take longer to optimise than to run.
  target_link_libraries(scanbound_${suite} PRIVATE scanbound_harness GTest::gmock GTest::gtest_main)
  add_test(NAME ${suite} COMMAND scanbound_${suite} --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES TIMEOUT 900 ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
endforeach()
target_link_libraries(scanbound_unit PRIVATE ${RAPIDCHECK_LIBRARY} nlohmann_json::nlohmann_json)
# rapidcheck's headers use std::aligned_storage, which C++23 deprecates.
set_source_files_properties(unit/sql/plan_test.cpp unit/sql/token_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
target_link_libraries(scanbound_e2e PRIVATE nlohmann_json::nlohmann_json)

add_executable(scanbound_bench bench/check_latency.cpp)
target_link_libraries(scanbound_bench PRIVATE scanbound_harness)
