set(generated ${PROJECT_BINARY_DIR}/generated)
configure_file(${PROJECT_SOURCE_DIR}/include/scanbound/version.hpp.in ${generated}/scanbound/version.hpp)

# Writes generated/embedded/NAME.hpp: each matching file as a constant named after it, and a table of them all.
function(embed name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    file(READ ${file} text)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${file})
    cmake_path(GET file STEM stem)
    string(APPEND constants "inline constexpr const char* ${stem} = R\"embedded(${text})embedded\";\n")
    string(APPEND table "  {\"${path}\", ${stem}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
namespace scanbound::embedded::@name@ {
@constants@
struct File { const char* path; const char* text; };
inline constexpr File files[] = {
@table@};
}
]])
endfunction()
embed(queries queries/scanbound/*.sql)
embed(reference contracts/memory.yaml queries/memory/*.sql)
embed(state queries/state/*.sql)
embed(page service/page/*.html service/page/*.css service/page/*.js)
embed(audit service/audit/*.html)
embed(story queries/demo/*.sql)

# One library per folder. Dependencies run one way, from the top of this list to its end.
function(module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(scanbound_${name} STATIC ${sources})
  target_include_directories(scanbound_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include ${generated})
  target_link_libraries(scanbound_${name} ${ARGN})
  # A folder's files are compiled a few at a time, so that the templates which they share are compiled once.
  set_target_properties(scanbound_${name} PROPERTIES UNITY_BUILD ON)
  target_compile_options(scanbound_${name} PRIVATE -Wno-subobject-linkage)  # It takes a unit's files for headers.
  if(name STREQUAL sql)
    precompile(scanbound_sql)
  elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(scanbound_${name} REUSE_FROM scanbound_sql)
  endif()
endfunction()
module(sql PUBLIC fmt::fmt Boost::headers PRIVATE nlohmann_json::nlohmann_json)
module(contract PUBLIC scanbound_sql PRIVATE yaml-cpp::yaml-cpp)
module(model PUBLIC scanbound_contract)
module(measure PUBLIC scanbound_model)
module(rules PUBLIC scanbound_measure)
module(pg PUBLIC scanbound_sql Threads::Threads PRIVATE scanbound_contract libpqxx::pqxx PostgreSQL::PostgreSQL)
module(collect PUBLIC scanbound_rules scanbound_pg)
module(enforce PUBLIC scanbound_collect)
module(sweep PUBLIC scanbound_collect)
module(verify PUBLIC scanbound_sweep)
module(report PUBLIC scanbound_enforce PRIVATE nlohmann_json::nlohmann_json prometheus-cpp::core)
module(workload PUBLIC scanbound_collect PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
module(draft PUBLIC scanbound_report scanbound_workload PRIVATE yaml-cpp::yaml-cpp)
module(store PUBLIC scanbound_sweep PRIVATE nlohmann_json::nlohmann_json SQLite3::SQLite3)
module(maintain PUBLIC scanbound_store)
module(engine PUBLIC scanbound_maintain scanbound_verify scanbound_report PRIVATE Boost::url spdlog::spdlog prometheus-cpp::core)
module(advice PUBLIC scanbound_sweep)
module(audit PUBLIC scanbound_draft scanbound_advice scanbound_engine PRIVATE Boost::url nlohmann_json::nlohmann_json)
module(watch PUBLIC scanbound_audit PRIVATE nlohmann_json::nlohmann_json)
module(http PUBLIC scanbound_watch PRIVATE Boost::url nlohmann_json::nlohmann_json OpenSSL::SSL)
module(demo PUBLIC scanbound_audit)
module(cli PUBLIC scanbound_audit scanbound_http scanbound_demo PRIVATE nlohmann_json::nlohmann_json)

# Assertions and libpqxx name their source file, and a package must hold no path of the machine that built it.
foreach(name pg engine)
  target_compile_options(scanbound_${name} PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endforeach()

add_executable(scanbound cli/main.cpp)
target_link_libraries(scanbound PRIVATE scanbound_cli CLI11::CLI11)
set_target_properties(scanbound PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The library for applications. It is shared, so that its users need none of the packages above to link it.
add_library(scanbound_library SHARED $<TARGET_OBJECTS:scanbound_enforce>)
target_link_libraries(scanbound_library PRIVATE scanbound_collect)
target_link_options(scanbound_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
target_include_directories(scanbound_library INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(scanbound_library INTERFACE cxx_std_17)
set_target_properties(scanbound_library PROPERTIES OUTPUT_NAME scanbound EXPORT_NAME scanbound SOVERSION 0)
