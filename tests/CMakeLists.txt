find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(scanbound_harness STATIC ${sources})
target_include_directories(scanbound_harness PUBLIC .)
target_link_libraries(scanbound_harness PUBLIC scanbound_demo scanbound_http scanbound_audit nlohmann_json::nlohmann_json)
find_program(OPENSSL_PROGRAM openssl REQUIRED)
target_compile_definitions(scanbound_harness PUBLIC SCANBOUND_OPENSSL="${OPENSSL_PROGRAM}"
  SCANBOUND_BUILT_PROGRAM="$<TARGET_FILE:scanbound>" SCANBOUND_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(scanbound_harness scanbound)

# These run beside the rest of e2e.
set(traps "*FalseProofs*:ProofPremises.*:GenericPlanProofs.*:ListProofs.*:StandInProofs.*:SweptContracts.*:ProofGenerator.*")
# One program per folder, so that its tests share one server.
foreach(suite unit live e2e integration)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(scanbound_${suite} ${sources})
  target_compile_options(scanbound_${suite} PRIVATE -O0)  # Tests take longer to optimise than to run.
  # Eight files at a time share the templates of GoogleTest and of the harness.
  set_target_properties(scanbound_${suite} PROPERTIES UNITY_BUILD ON)
  target_compile_options(scanbound_${suite} PRIVATE -Wno-subobject-linkage)
  target_link_libraries(scanbound_${suite} PRIVATE scanbound_harness GTest::gmock GTest::gtest_main)
  if(suite STREQUAL unit)
    precompile(scanbound_unit <future> <gtest/gtest.h> <nlohmann/json.hpp>)
  elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(scanbound_${suite} REUSE_FROM scanbound_unit)
  endif()
  add_test(NAME ${suite} COMMAND scanbound_${suite} --gtest_brief=1 --gtest_filter=-${traps})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 2700 ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
endforeach()
set_tests_properties(e2e PROPERTIES COST 1000)  # The longest starts first.
add_test(NAME false_proofs COMMAND scanbound_e2e --gtest_brief=1 --gtest_filter=${traps})
set_tests_properties(false_proofs PROPERTIES TIMEOUT 2700 COST 500)
# Jobs and forgets once more, under roles that have only what `scanbound grants` prints.
foreach(suite live e2e)
  add_test(NAME ${suite}_as_granted
    COMMAND scanbound_${suite} --gtest_brief=1 --gtest_filter=Apply.*:Job*:Forget.*:ForgetShapes.*:ForgetFaults.*:Enforce.*)
  set_tests_properties(${suite}_as_granted PROPERTIES TIMEOUT 900 ENVIRONMENT SCANBOUND_AS_GRANTED=1)
endforeach()
# Bloat and its jobs once more, under the contracts that `init` drafts.
# Left out are the tests of how an index's leaves are counted, on tables so small that the server's own plan scans them.
add_test(NAME live_drafted COMMAND scanbound_live --gtest_brief=1
  --gtest_filter=Bloat.*:Apply.*:-*.Churn*:*.ALookupIn*:*.OneOwnersLongKeys*:*.ThinLeaves*:*.AThinnedPrimary*:*.AnExclusion*)
set_tests_properties(live_drafted PROPERTIES TIMEOUT 900 ENVIRONMENT SCANBOUND_DRAFTED=1)
target_link_libraries(scanbound_e2e PRIVATE SQLite3::SQLite3)
target_link_libraries(scanbound_unit PRIVATE ${RAPIDCHECK_LIBRARY} SQLite3::SQLite3)
# rapidcheck's headers use std::aligned_storage, which C++23 deprecates.
set_source_files_properties(unit/sql/plan_test.cpp unit/sql/token_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-deprecated-declarations)
target_link_libraries(scanbound_integration PRIVATE Boost::url)
set_target_properties(scanbound_integration PROPERTIES EXCLUDE_FROM_ALL ON)

# The example application is built by a test, against the installed library. Here it is only compiled, for the linter.
add_library(scanbound_example OBJECT library/example.cpp)
target_include_directories(scanbound_example PRIVATE ${PROJECT_SOURCE_DIR}/include)

file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
add_executable(scanbound_bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(scanbound_bench PRIVATE scanbound_harness)
