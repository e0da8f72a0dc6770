#include "sweep/validity.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>

#include "embedded/queries.hpp"

namespace scanbound::sweep {

void require_same_files(pg::Link& link, const IndexFacts& index) {
  sql::Values names;
  std::vector<Oid> oids;
  for (const auto& part : index.parts) {
    names.emplace_back(part.sql_name);
    oids.push_back(part.oid);
  }
  if (!pg::observe(link,
                   "SELECT FROM unnest($1::text[], $2::oid[]) AS scanbound_part (name, known) WHERE "
                   "to_regclass(name)::oid IS DISTINCT FROM known",
                   {sql::array_text(names), pg::oid_array(oids)})
           .empty())
    throw Rebuilt();
}

std::string definition_of(const Contract& contract, const Selector& selector) {
  auto text = fmt::format("{} {} {} {} {} {}", contract.role.value_or(""), selector.name, selector.statement.text,
                          selector.limits.rows, selector.limits.buffers.value_or(0), name_of(selector.overflow));
  for (const auto& [name, value] : contract.settings) text += fmt::format(" {}={}", name, value);
  for (const auto& parameter : selector.params) text += " " + parameter.from.value_or("");
  for (const auto& fixed : selector.values) text += " " + sql::quote_literal(fixed.value);
  return selector.prepared ? text : text + " unprepared";
}

std::string digest_for(const Sweep& sweep, const std::vector<Contract>& contracts) {
  boost::crc_32_type digest;
  for (const auto& contract : contracts) {
    for (const auto& selector : contract.selectors) {
      if (sweep.selector.empty() ? selector.takes_any_plan()
                                 : contract.name != sweep.contract || selector.name != sweep.selector)
        continue;
      const auto text = definition_of(contract, selector) + selector.index;
      digest.process_bytes(text.data(), text.size());
    }
  }
  return fmt::format("{:08x}", digest.checksum());
}

void withdraw_outdated(std::vector<Sweep>& sweeps, const std::vector<Contract>& contracts) {
  constexpr const char* why = "a selector has changed since this pass began";
  for (auto& sweep : sweeps) {
    if (!sweep.definition.empty() && sweep.definition != digest_for(sweep, contracts)) sweep.not_shown = {why};
  }
}

std::string read_changes(pg::Link& link, const std::vector<Oid>& tables) {
  return pg::observe(link, embedded::queries::table_changes, {pg::oid_array(tables)}).front().text("changes");
}

}  // namespace scanbound::sweep
