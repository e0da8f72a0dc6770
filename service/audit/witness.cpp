#include "audit/witness.hpp"

#include <fmt/format.h>

namespace scanbound::audit {

Witness witness_of(const Selector& judged, const Call& call, const Settings& session, const Settings& settings) {
  Witness witness{.mode = call.mode, .settings = session, .buffers = call.buffers};
  for (const auto& setting : judged.resolve(settings, call.params)) {
    std::erase_if(witness.settings, [&](const Setting& stored) { return stored.name == setting.name; });
    witness.settings.push_back(setting);
  }
  // The reading part of a write leaves some parameters out, and the server takes no gap in their numbers.
  const auto values = judged.bind(call.params);
  std::map<std::size_t, std::size_t> numbers;
  for (const auto number : sql::parameters_in(judged.statement.unlocked)) {
    witness.params.push_back(values.at(number - 1));
    numbers[number] = witness.params.size();
  }
  witness.sql = numbers.size() == values.size()
                    ? judged.statement.unlocked
                    : sql::with_parameters_replaced(judged.statement.unlocked, [&](std::size_t number) {
                        return fmt::format("${}", numbers.at(number));
                      });
  witness.sql.erase(witness.sql.find_last_not_of(" \n") + 1);
  return witness;
}

std::string witness_script(const Witness& witness) {
  std::string script = "BEGIN READ ONLY;";
  for (const auto& [name, value] : witness.settings) {
    script += name == "role" ? fmt::format(" SET LOCAL ROLE {};", sql::quote_name(value))
                             : fmt::format(" SELECT set_config({}, {}, true);", sql::quote_literal(name),
                                           sql::quote_literal(value));
  }
  const auto read = witness.reads_toast
                        ? fmt::format("SELECT pg_column_size(answer.*) FROM ({}\n) AS answer", witness.sql)
                        : witness.sql;
  if (witness.mode == PlanMode::custom)
    return fmt::format("{}\nEXPLAIN (ANALYZE, BUFFERS) {};\nROLLBACK;", script,
                       sql::with_constants(read, witness.params));
  return fmt::format(
      "{} SET LOCAL plan_cache_mode = force_generic_plan;\nPREPARE witness AS {};\nEXPLAIN (ANALYZE, BUFFERS) EXECUTE "
      "witness{};\nROLLBACK; DEALLOCATE witness;",
      script, read, witness.params.empty() ? "" : "(" + sql::quote_list(witness.params) + ")");
}

}  // namespace scanbound::audit
