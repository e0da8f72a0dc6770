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
embed(story queries/demo/*.sql)

# One library per folder. Dependencies run one way, from the top of this list to its end.
function(module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(scanbound_${name} STATIC ${sources})
  target_include_directories(scanbound_${name} PUBLIC . ${PROJECT_SOURCE_DIR}/include ${generated})
  target_link_libraries(scanbound_${name} ${ARGN})
endfunction()
module(sql PUBLIC fmt::fmt Boost::headers PRIVATE nlohmann_json::nlohmann_json)
module(contract PUBLIC scanbound_sql PRIVATE yaml-cpp::yaml-cpp)
module(judge PUBLIC scanbound_contract)
module(postgres PUBLIC scanbound_judge Threads::Threads PRIVATE libpqxx::pqxx PostgreSQL::PostgreSQL)
module(report PUBLIC scanbound_judge PRIVATE nlohmann_json::nlohmann_json prometheus-cpp::core)
module(daemon PUBLIC scanbound_postgres scanbound_report PRIVATE Boost::url spdlog::spdlog OpenSSL::Crypto)
module(demo PUBLIC scanbound_postgres scanbound_report)
module(cli PUBLIC scanbound_daemon scanbound_demo)

add_executable(scanbound cli/main.cpp)
target_link_libraries(scanbound PRIVATE scanbound_cli CLI11::CLI11)
set_target_properties(scanbound PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
