#pragma once

#include <functional>

#include "model/evidence.hpp"
#include "pg/transaction.hpp"

namespace scanbound::collect {

/// The selector's statement, made to fetch every value as a real read would, but to return only each row's size.
/// EXPLAIN ANALYZE alone never fetches a value from TOAST.
std::string wrapped_statement(const Selector& selector);

/// Forces one plan mode for what is executed next.
Settings plan_mode_setting(PlanMode mode);

/// The values of the LIMITs that only the server can work out, by their text.
std::map<std::string, std::optional<std::int64_t>> computed_limits(pg::Transaction& transaction,
                                                                   const sql::Statement& statement,
                                                                   const sql::Values& values);

/// The wrapped statement, on one range.
pg::Prepared prepare(pg::Transaction& transaction, const Selector& selector, const sql::Values& params);

/// A selector's statement as the application sends it, and wrapped. The wrapper is run only where it gets the same
/// plan.
class Probed {
 public:
  Probed(pg::Connection& connection, pg::Transaction& transaction, const Selector& selector, const sql::Values& params);

  /// Makes both plans, and notes in `run` the one to run, and the warnings that the application would get.
  void plan(Run& run) const;

  /// The one to run, after `plan`.
  [[nodiscard]] const pg::Prepared& for_run(const Run& run) const { return run.unwrapped ? own() : wrapped_; }
  /// The same for another range.
  [[nodiscard]] pg::Prepared for_run(const Run& run, const sql::Values& params) const;

 private:
  const pg::Prepared& own() const;

  pg::Connection& connection_;
  pg::Transaction& transaction_;
  const Selector& selector_;
  sql::Values values_;
  pg::Prepared wrapped_;
  mutable std::optional<pg::Prepared> own_;  // It is prepared when it is first needed.
};

/// How the application's sessions choose between a prepared statement's custom plans and its generic one.
class PlanChoice {
 public:
  /// The transaction has the application's settings, and no plan mode of ours yet.
  explicit PlanChoice(pg::Transaction& transaction);

  /// Whether calls that get `custom` make the server adopt `generic`, for every later call on that connection.
  [[nodiscard]] bool adopts(const sql::Plan& generic, const sql::Plan& custom) const;

 private:
  std::string mode_;
  double operator_cost_ = 0;
};

/// Whether calls for this range make the server adopt the generic plan. It is asked, since it also counts the joins,
/// views and subqueries that a plan does not show. The transaction has the application's settings, and no plan mode of
/// ours.
bool server_adopts(pg::Transaction& transaction, const Selector& selector, const sql::Values& params);

/// This transaction's counters, by IndexPart.
std::vector<Walk> read_counters(pg::Transaction& transaction, const IndexFacts& index);
Walk operator-(const Walk& after, const Walk& before);

/// Runs `work`, which the server should cancel at `limit`, and records how it ended and how long it took.
/// Any error but that cancellation is recorded as `failed`, and thrown on.
void run_timed(Duration limit, Ending& ending, std::optional<double>& seconds, const std::function<void()>& work);

}  // namespace scanbound::collect
