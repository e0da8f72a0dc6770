#pragma once

#include "contract/contract.hpp"
#include "model/schema.hpp"

namespace scanbound {

/// What a lookup is allowed: a descent through up to four levels, and a heap page.
inline constexpr std::int64_t lookup_buffers = 5;

/// A bound on what a plan does. Where its growth is not `constant`, the figures are those of an owner for whom nothing
/// goes wrong: no row is passed over, and there are no more rows than the LIMIT.
struct Work {
  Growth growth = Growth::constant;
  std::size_t node = 0;                  ///< The one that makes it so.
  std::string why;                       ///< What that node does, as a phrase: "reads the whole table".
  std::optional<std::int64_t> rows;      ///< The most that it returns, where a LIMIT or a unique key says so.
  std::int64_t ranged_rows = 0;          ///< Those that it reads from stretches of indexes.
  std::int64_t lookups = 0;              ///< Descents, less the main scan's.
  std::optional<std::size_t> main_scan;  ///< The first that reads a stretch; or else the first lookup.
  bool limited = false;                  ///< A LIMIT stands over the main scan.
  /// Its rows say little of its cost: it reads an index that is no B-tree, recurses, or follows foreign keys.
  bool has_open_cost = false;
  bool has_guessed_count = false;  ///< Of a LIMIT or an OFFSET.
  std::string unseen;              ///< What it does that no plan shows, as a phrase, whatever its growth is.

  /// "the plan's Sort sorts all of the owner's rows"
  [[nodiscard]] std::string reason(const sql::Plan& plan) const;
};

/// What is known to grow with an owner or a table is worse than what cannot be told.
bool is_worse(Growth one, Growth other);

/// A pure function of the plan's tree. The statement and `values`, its $1, $2, ..., give the LIMITs, which no plan
/// shows. The idea is that of PIQL (Armbrust and others, VLDB 2012): each operator has a bound, and a plan's is
/// composed of them.
Work work_of(const sql::Plan& plan, const Schema& schema, const Selector& selector, const sql::Values& values);

struct Budget {
  std::int64_t buffers = 0;
  std::string arithmetic;
};

/// `rows` is the selector's limit on them.
Budget derived_budget(const Work& work, std::int64_t rows);

/// The selector as it is run and judged: with its derived budget unless it has its own, and with the reading part that
/// `best` chose.
Selector as_judged(Selector selector, const BestPlan& best);

/// As if its functions did no work, so that what the plan itself does can be seen.
BestPlan without_calls(BestPlan best);

/// The work of a selector's best plan.
Work work_of(const BestPlan& best, const Selector& selector);

}  // namespace scanbound
