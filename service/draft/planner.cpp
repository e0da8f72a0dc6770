#include "draft/planner.hpp"

#include "embedded/queries.hpp"
#include "postgres/execution.hpp"
#include "postgres/range_scan.hpp"

namespace scanbound::draft {
namespace {

constexpr Duration planning_limit{10'000};

Planned plan_generic(const postgres::Subject& subject, const sql::Statement& statement, const Settings& settings) {
  // The parameters are NULL, which would prune every partition.
  postgres::Transaction transaction(subject.link.connection(), planning_limit,
                                    subject.identity_for_any_range()
                                        .with(settings)
                                        .with(postgres::plan_mode_setting(PlanMode::generic))
                                        .with({{"enable_partition_pruning", "off"}}));
  const Selector selector{.statement = statement};
  const auto execute =
      transaction.prepare(postgres::wrapped_statement(selector), selector.bind(sql::Values(selector.arity())));
  Planned planned{postgres::explain(transaction, execute, false)};
  planned.shape = read_shape(planned.plan, nullptr, {});
  if (!planned.shape.anchor || planned.scan().relation.empty())
    throw std::invalid_argument(
        "the statement scans no table\nHINT: give the SELECT itself, and not a function that runs it");
  for (const auto& row : transaction.query(embedded::queries::parameter_types).all())
    planned.parameter_types.push_back(row.text("name"));
  return planned;
}

}  // namespace

const ShapeFault* Planned::obstacle() const {
  const auto found =
      std::ranges::find_if(shape.faults, [](const auto& fault) { return fault.cause != Cause::wrong_index; });
  return found == shape.faults.end() ? nullptr : &*found;
}

Planned plan_pinned(const postgres::Subject& subject, const sql::Statement& statement) {
  return plan_generic(subject, statement, postgres::walking_settings());
}

Planned plan_unindexed(const postgres::Subject& subject, const sql::Statement& statement) {
  return plan_generic(subject, statement,
                      {{"enable_seqscan", "on"},
                       {"enable_indexscan", "off"},
                       {"enable_indexonlyscan", "off"},
                       {"enable_bitmapscan", "off"},
                       {"max_parallel_workers_per_gather", "0"},
                       {"jit", "off"}});
}

}  // namespace scanbound::draft
