#include "advice/scratch_copy.hpp"
#include "embedded/queries.hpp"
#include "pg/same_server.hpp"
#include "sql/set_apart.hpp"

namespace scanbound::advice {

namespace {

constexpr Duration longest_change = std::chrono::hours(6);

Setting patience_with_locks() { return {"lock_timeout", "10s"}; }

}  // namespace

ScratchCopy::ScratchCopy(pg::Link& audited, const pg::Dsn& dsn, const std::string& role, std::stop_token stop)
    : connection_(dsn, std::move(stop)), role_(role) {
  pg::require_a_copy(audited.connection(), connection_, [&]() -> pg::Transaction& {
    return transaction_.emplace(connection_, longest_change, pg::OnScratchCopy());
  });
  transaction_->set({patience_with_locks()});
  try {
    read_only({}, [] {});
  } catch (const pg::Error& error) {
    if (error.sqlstate.empty()) throw;
    role_.reset();
  }
}

void ScratchCopy::change(const std::string& statement) { transaction_->query(statement); }

void ScratchCopy::shield_sequences() {
  for (const auto& row : transaction_->ask(embedded::queries::shield_sequences).all()) change(row.text("statement"));
}

void ScratchCopy::start_afresh() {
  transaction_->script("RESET SESSION AUTHORIZATION; RESET ALL");
  transaction_->set(
      {patience_with_locks(), {"standard_conforming_strings", "on"}, {"log_parameter_max_length_on_error", "0"}});
  transaction_->set(pg::lossless_output());
  prepared_.clear();
}

pg::Rows ScratchCopy::parts_of_index(const std::string& name) {
  return transaction_->ask(embedded::queries::trial_index_parts, {name});
}

void ScratchCopy::read_only(const Settings& settings, const std::function<void()>& work) {
  const auto leave = [&] { transaction_->script("ROLLBACK TO reading; RELEASE reading"); };
  transaction_->script("SAVEPOINT reading; SET LOCAL transaction_read_only = on; SET LOCAL statement_timeout = '5s'");
  try {
    transaction_->set(pg::Identity{role_, settings}.as_settings());
    work();
  } catch (const pg::Error& error) {
    if (!error.sqlstate.empty() && connection_.is_open()) leave();
    throw;
  }
  leave();
}

pg::Prepared ScratchCopy::prepared(const Sample& call) {
  auto known = prepared_.find(*call.sql);
  if (known == prepared_.end())
    known = prepared_.emplace(*call.sql, transaction_->prepare(sql::set_apart(*call.sql), call.values)).first;
  return known->second.with(call.values);
}

sql::Plan ScratchCopy::plan(const Sample& call) {
  sql::Plan plan;
  read_only(call.settings, [&] { plan = prepared(call).plan(); });
  return plan;
}

std::optional<std::int64_t> ScratchCopy::buffers_of(const Sample& call) try {
  std::int64_t buffers = 0;
  read_only(call.settings, [&] { buffers = prepared(call).analyze().nodes.front().buffers; });
  return buffers;
} catch (const pg::Error& error) {
  if (!error.cancelled()) throw;
  return std::nullopt;
}

pg::Rows ScratchCopy::demands_of(const std::string& table, const Settings& settings) {
  pg::Rows demands;
  read_only(settings, [&] {
    const auto found = transaction_->query("SELECT pg_catalog.to_regclass($1)::pg_catalog.oid AS oid", {table});
    demands = transaction_->ask(embedded::queries::insert_demands, {found.front().maybe_text("oid")});
  });
  return demands;
}

void ScratchCopy::prepare(const std::string& statement, const Settings& settings) {
  read_only(settings, [&] { transaction_->prepare(statement, {}); });
}

}  // namespace scanbound::advice
