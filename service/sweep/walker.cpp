#include "sweep/walker.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <sstream>
#include <utility>

#include "collect/execution.hpp"
#include "collect/failure.hpp"
#include "collect/range_scan.hpp"
#include "embedded/queries.hpp"
#include "pg/timed_transaction.hpp"
#include "sql/quote.hpp"
#include "sweep/validity.hpp"

namespace scanbound::sweep {
namespace {

using pg::Error;
using pg::Rows;
using pg::Transaction;

constexpr std::int64_t max_window_bytes = 64 << 20;

/// A window reads at most this many more rows, or a selector's LIMIT, to reach the end of a key.
constexpr std::int64_t most_ties = 8192;
/// So few dead entries in a window are not worth placing. The bound's allowance for the descent covers them.
constexpr int negligible_entries = 4;

std::int64_t number(const Rows& rows, std::size_t row, std::size_t column) {
  return sql::whole_number(rows.at(row, column).value_or("")).value_or(0);
}

std::string counter(const char* function, Oid relation) {
  return fmt::format("pg_catalog.pg_stat_get_xact_{}({}::pg_catalog.oid)", function, relation);
}

/// The three counters, from `column` on. `unusable` still includes the live rows.
Effort effort_at(const Rows& rows, std::size_t row, std::size_t column) {
  return {number(rows, row, column), number(rows, row, column + 1), number(rows, row, column + 2)};
}

sql::Values values_at(const Rows& rows, std::size_t row, std::size_t column, std::size_t count) {
  sql::Values values;
  for (std::size_t i = 0; i < count; ++i) values.emplace_back(rows.at(row, column + i));
  return values;
}

}  // namespace

Walker::Walker(pg::Link& link, const SweptIndex& swept, const IndexPart& part)
    : link_(link),
      swept_(swept),
      part_(part),
      table_(fmt::format("ONLY {} AS {}", part.table_sql_name, sql::quote_name(swept.index().table))) {
  link.connection().drop_statements_older_than(Duration(0), pg::Clock::now() + pg::patience);
  Transaction transaction(link.connection(), pg::catalog_limit, swept.identity);
  const auto keys = collect::read_index_keys(transaction, part.oid);
  if (keys.empty()) throw Rebuilt();
  for (const auto& key : keys) keys_.push_back({key, key.operand(swept.index().keys.at(keys_.size()).text)});
  order_by_ = collect::index_order(swept.index(), keys, false);
  reverse_order_ = collect::index_order(swept.index(), keys, true);
}

std::string Walker::counters() const {
  return fmt::format("{}, {}, {}", counter("tuples_returned", part_.oid), counter("blocks_fetched", part_.oid),
                     counter("blocks_fetched", part_.table_oid));
}

std::vector<std::string> Walker::branches(const Position& from, const std::string& outputs, sql::Values& params) const {
  const auto& predicate = swept_.index().predicate;
  auto conditions = conditions_after(keys_, from, by_bounds_, params);
  if (conditions.empty()) conditions.emplace_back("false");
  for (auto& each : conditions)
    each = fmt::format("SELECT {} FROM {} WHERE {} AND {} ORDER BY {}", outputs, table_, each,
                       predicate.empty() ? "true" : predicate, order_by_);
  return conditions;
}

std::string Walker::entries(const Position& from, std::int64_t rows, const std::string& outputs,
                            sql::Values& params) const {
  params = {std::to_string(rows)};
  return fmt::format("(SELECT * FROM (({} LIMIT $1)) AS branches LIMIT $1)",
                     fmt::join(branches(from, outputs, params), " LIMIT $1) UNION ALL ("));
}

// Each branch goes on where the one before has ended, for what is left of $1 rows and their ties, and at most $2. The
// `last` one has the number of all the rows. With `values`, it has an array of the heap counter, and then one of each.
std::string Walker::gathered(const Position& from, const std::vector<std::string>& values, sql::Values& params,
                             std::string& last) const {
  std::vector<std::string> outputs;
  // The aggregate reads the counter itself. As an output of the scan, it would make the server copy each row twice.
  std::vector<std::string> gather;
  if (!values.empty()) gather.push_back(counter("blocks_fetched", part_.table_oid));
  for (const auto& value : values) {
    outputs.push_back(fmt::format("{} AS scanbound_{}", value, gather.size()));
    gather.push_back(fmt::format("entry.scanbound_{}", gather.size()));
  }
  std::string text;
  last = "scanbound_start";
  for (int number = 0; const auto& branch : branches(from, fmt::format("{}", fmt::join(outputs, ", ")), params)) {
    std::string arrays;
    for (const auto& [i, each] : std::views::enumerate(gather)) {
      const auto array = fmt::format("pg_catalog.array_agg({})", each);
      arrays += fmt::format(
          ", {} AS scanbound_{}",
          number == 0 ? array : fmt::format("pg_catalog.array_cat({}.scanbound_{}, {})", last, i, array), i);
    }
    text += fmt::format(
        "CROSS JOIN LATERAL (SELECT ({0}.scanbound_found OPERATOR(pg_catalog.+) pg_catalog.count(*))::int AS "
        "scanbound_found{1} FROM (SELECT * FROM ({2} "
        "FETCH FIRST (greatest(0, $1::int OPERATOR(pg_catalog.-) {0}.scanbound_found)) ROWS WITH TIES) AS tied "
        "LIMIT $2::int OPERATOR(pg_catalog.-) {0}.scanbound_found) AS entry) AS scanbound_branch_{3}\n",
        last, arrays, branch, number);
    last = fmt::format("scanbound_branch_{}", number++);
  }
  return text;
}

std::string Walker::keys_and_owners() const {
  std::vector<std::string> outputs;
  outputs.reserve(keys_.size());
  for (const auto& key : keys_) outputs.push_back(fmt::format("{} AS scanbound_{}", key.expression, outputs.size()));
  for (const auto& member : swept_.members) {
    if (!member.names_owners) continue;
    for (const auto& parameter : member.selector->params)
      outputs.push_back(fmt::format("{}::pg_catalog.text AS scanbound_{}",
                                    collect::owner_expression(swept_.index(), *parameter.from), outputs.size()));
  }
  return fmt::format("{}", fmt::join(outputs, ", "));
}

Owners Walker::read_owners(const Rows& rows, std::size_t row, std::size_t column) const {
  Owners owners;
  for (const auto& member : swept_.members)
    column +=
        owners.emplace_back(values_at(rows, row, column, member.names_owners ? member.selector->params.size() : 0))
            .size();
  return owners;
}

pg::Step Walker::ordered(const std::function<pg::Step()>& write) {
  auto step = write();
  if (ordered_.contains(step.statement)) return step;
  std::optional<Transaction> transaction(std::in_place, link_.connection(), std::max(swept_.time, pg::catalog_limit),
                                         swept_.identity);
  const auto plan = transaction->prepare(step.statement, step.params).plan();
  transaction.reset();
  for (const auto& node : plan.nodes) {
    if (!node.type.ends_with("Sort") && (node.relation != part_.table || node.index == part_.name)) continue;
    if (!std::exchange(by_bounds_, true)) return ordered(write);
    throw collect::Unmeasurable(
        Cause::wrong_index,
        fmt::format("the planner would not walk it, and prefers this: {} {}", node.type, node.index));
  }
  ordered_.insert(step.statement);
  return step;
}

pg::Step Walker::window_step(const Position& from, std::int64_t rows, std::int64_t first_sample, std::int64_t stride,
                             int negligible) const {
  const auto& index = swept_.index();
  std::vector<std::string> values;
  std::vector<std::pair<std::size_t, const char*>> sampled;  // A position in `values`, and a cast.
  // An array of arrays would not be a list of them.
  for (const auto& key : keys_) {
    sampled.emplace_back(values.size(), "");
    values.push_back(key.expression + (key.polymorphic ? "::pg_catalog.text" : ""));
  }
  for (const auto& member : swept_.members) {
    for (const auto& parameter : member.names_owners ? member.selector->params : std::vector<Parameter>{}) {
      const auto key = static_cast<std::size_t>(std::ranges::find(index.keys, *parameter.from, &KeyOutline::text) -
                                                index.keys.begin());
      sampled.emplace_back(key < keys_.size() ? key : values.size(), "::pg_catalog.text");
      if (key >= keys_.size())
        values.push_back(collect::owner_expression(index, *parameter.from) + "::pg_catalog.text");
    }
  }
  pg::Step step{.params = {std::to_string(rows), std::to_string(rows + std::max(most_ties, swept_.fetch))},
                .counts = true};
  std::string last;
  const auto walk = gathered(from, values, step.params, last);
  std::vector<std::string> outputs;
  outputs.reserve(sampled.size());
  for (const auto& [position, cast] : sampled)
    outputs.push_back(fmt::format("{}.scanbound_{}[scanbound_n]{}", last, 1 + position, cast));
  step.params.insert(step.params.end(),
                     {std::to_string(first_sample), std::to_string(stride), std::to_string(negligible)});
  const auto count = step.params.size();
  step.statement = fmt::format(
      fmt::runtime(embedded::queries::sweep_window), fmt::arg("counters", counters()), fmt::arg("branches", walk),
      fmt::arg("last", last), fmt::arg("sampled", fmt::format("{}", fmt::join(outputs, ", "))),
      fmt::arg("first_sample", count - 2), fmt::arg("stride", count - 1), fmt::arg("negligible", count));
  return step;
}

// The counters are read around the steps, so that all that they visit is paid for, their planning too.
std::vector<Rows> Walker::run(std::vector<pg::Step> steps, bool reads_heap) {
  auto& connection = link_.connection();
  pg::TimedTransaction transaction(connection, pg::TimedTransaction::Kind::one_snapshot, pg::Clock::now() + swept_.time,
                                   pg::patience);
  transaction.arm(swept_.identity.with({{"enable_indexonlyscan", reads_heap ? "off" : "on"}}).as_settings());
  const pg::Step read_counters{fmt::format("SELECT {}, pg_catalog.to_regclass($1)::pg_catalog.oid", counters()),
                               {part_.sql_name}};
  transaction.queue(read_counters);
  for (auto& step : steps) transaction.queue(pg::own_step(std::move(step)));
  transaction.queue(read_counters);
  transaction.queue({"ROLLBACK"});
  std::vector<Rows> results;
  try {
    results = transaction.send(max_window_bytes);
  } catch (const pg::TooLarge&) {
    throw Error(pg::Fault::statement_failed, "the keys and owners of one window take more than 64 MiB");
  } catch (const Error&) {
    connection.roll_back(pg::Clock::now() + pg::patience);
    throw;
  }
  const auto first = results.end() - 2 - std::ssize(steps);
  const auto& after = results[results.size() - 2];
  spent_ += effort_at(after, 0, 0).buffers() - effort_at(*(first - 1), 0, 0).buffers();
  if (number(after, 0, 3) != part_.oid) throw Rebuilt();
  return {first, results.end() - 2};
}

void Walker::require_unlocked() {
  Transaction(link_.connection(), pg::catalog_limit, swept_.identity)
      .query(fmt::format("SELECT FROM {} WHERE false", table_));
}

Window Walker::read_window(const Position& from, std::int64_t rows, std::int64_t first_sample, std::int64_t stride,
                           int negligible) {
  const auto answer =
      std::move(run({ordered([&] { return window_step(from, rows, first_sample, stride, negligible); })}).front());
  Window window{.start = from, .end = from};
  for (std::size_t row = 0; row < answer.size(); ++row) {
    auto owners = read_owners(answer, row, 1 + keys_.size());
    if (!answer.at(row, 0)) {
      window.sampled_keys.emplace_back(answer.at(row, 1));
      window.samples.push_back(std::move(owners));
      continue;
    }
    std::istringstream totals{std::string(*answer.at(row, 0))};
    totals >> window.rows >> window.effort.unusable >> window.effort.index_buffers >> window.effort.heap_buffers;
    for (std::int64_t place = 0; totals >> place;) totals >> window.heap_before[place];
    if (window.rows == 0) continue;
    window.end = {values_at(answer, row, 1, keys_.size())};
    window.last_owners = std::move(owners);
  }
  window.last = window.rows < rows;
  window.cut = window.rows >= rows + std::max(most_ties, swept_.fetch);
  window.effort.unusable = std::max<std::int64_t>(0, window.effort.unusable - window.rows - (window.last ? 0 : 1));
  window.effort.index_buffers *= swept_.leaf_visits;
  return window;
}

Window Walker::read(const Position& from, std::int64_t rows, std::int64_t first_sample, std::int64_t stride) {
  return read_window(from, rows, first_sample, stride, negligible_entries);
}

std::map<std::int64_t, std::int64_t> Walker::heap_before_now(const Window& window) {
  const auto rows = window.rows + (window.last ? 1 : 0);
  return read_window(window.start, rows, 2 * rows + most_ties, 1, -1).heap_before;
}

std::int64_t Walker::count_uncut(const Window& window, std::int64_t rows) {
  const auto step = ordered([&] {
    pg::Step written{.params = {std::to_string(rows), std::nullopt}};
    std::string last;
    const auto walk = gathered(window.start, {}, written.params, last);
    written.statement =
        fmt::format("SELECT {}.scanbound_found FROM (SELECT 0) AS scanbound_start (scanbound_found) {}", last, walk);
    return written;
  });
  return number(run({step}).front(), 0, 0);
}

std::vector<WalkedRow> Walker::read_rows(const Position& from, std::int64_t rows) {
  // The index's own equality decides, since equal values may be spelt differently.
  std::string continues = "true";
  for (std::size_t i = 0; i < swept_.group_keys; ++i) {
    continues += fmt::format(
        " AND coalesce(scanbound_{0} OPERATOR({1}) pg_catalog.lag(scanbound_{0}) OVER (), scanbound_{0} IS NULL AND "
        "pg_catalog.lag(scanbound_{0}) OVER () IS NULL)",
        i, keys_[i].equals);
  }
  auto step = ordered([&] {
    pg::Step written{.counts = true};
    const auto walk = entries(from, rows, fmt::format("{}, {}", counters(), keys_and_owners()), written.params);
    written.statement = fmt::format("SELECT {}, * FROM {} AS entry /* with the heap */", continues, walk);
    return written;
  });
  const pg::Step read_counters{"SELECT " + counters()};
  const auto results = run({read_counters, std::move(step), read_counters}, true);
  const auto& answer = results[1];
  enum Column : std::uint8_t { continues_group, first_counter, first_key = 4 };

  std::vector<WalkedRow> walked;
  auto before = effort_at(results[0], 0, 0);
  const auto since_before = [&](const Effort& now, std::int64_t live) {
    const auto leaves = now.index_buffers - before.index_buffers;
    return Effort{std::max<std::int64_t>(0, now.unusable - before.unusable - live), leaves * swept_.leaf_visits,
                  now.heap_buffers - before.heap_buffers};
  };
  for (std::size_t row = 0; row < answer.size(); before = effort_at(answer, row++, first_counter)) {
    const Position position{values_at(answer, row, first_key, keys_.size())};
    if (row > 0 && walked.back().position.key == position.key) walked.back().position = position.with_its_key();
    const auto group = std::span(position.key).first(swept_.group_keys);
    walked.push_back({.position = position,
                      .owners = read_owners(answer, row, first_key + keys_.size()),
                      .starts_group = row > 0 ? answer.at(row, continues_group) != "t"
                                              : from.key.size() < keys_.size() ||
                                                    !std::equal(group.begin(), group.end(), from.key.begin()),
                      .effort = since_before(effort_at(answer, row, first_counter), 1)});
  }
  if (std::cmp_less(answer.size(), rows))
    walked.push_back({.starts_group = true, .effort = since_before(effort_at(results[2], 0, 0), 0)});
  return walked;
}

Effort Walker::to_first_row(const std::string& condition, const std::string& order) {
  const auto& predicate = swept_.index().predicate;
  const pg::Step read_counters{"SELECT " + counters()};
  const auto step = ordered([&] {
    return pg::Step{fmt::format("SELECT 1 AS scanbound_row FROM {} WHERE {} AND {} ORDER BY {} LIMIT 1", table_,
                                condition, predicate.empty() ? "true" : predicate, order)};
  });
  const auto results = run({read_counters, step, read_counters}, true);
  const auto before = effort_at(results[0], 0, 0);
  const auto after = effort_at(results[2], 0, 0);
  return {after.unusable - before.unusable, after.index_buffers - before.index_buffers,
          after.heap_buffers - before.heap_buffers};
}

std::optional<Effort> Walker::between(const Position& one, const Position& other) {
  const auto condition = strictly_between(keys_, swept_.group_keys, one.key, other.key);
  if (!condition) return std::nullopt;
  auto effort = to_first_row(*condition, order_by_);
  effort.index_buffers *= swept_.leaf_visits;
  return effort;
}

Edges Walker::edges(const Position& row) {
  const auto condition = same_group(keys_, swept_.group_keys, row.key);
  if (!condition) return {};
  auto tail = to_first_row(*condition, reverse_order_);
  if (swept_.index().backward_twice) tail.index_buffers -= std::min(tail.index_buffers / 2, tail.unusable);
  return {to_first_row(*condition, order_by_), tail};
}

std::vector<Position> Walker::places_after(const Position& stuck) {
  std::vector<Position> places;
  for (const auto length : {swept_.group_keys, std::size_t{1}}) {
    if (length == 0 || length > stuck.key.size() || (!places.empty() && places.back().key.size() == length)) continue;
    places.push_back({{stuck.key.begin(), stuck.key.begin() + static_cast<std::ptrdiff_t>(length)}});
  }
  Transaction transaction(link_.connection(), pg::catalog_limit, swept_.identity.with({pg::own_search_path()}));
  const auto statistics = transaction.query(embedded::queries::leading_values, {std::to_string(part_.oid)});
  if (statistics.empty()) return places;
  const auto& key = keys_.front();
  const auto value = key.operand("value::" + key.type);
  const bool from_null = !stuck.key.empty() && !stuck.key.front();
  if (from_null && key.nulls_last) return places;
  const auto later =
      transaction.query(fmt::format("SELECT value FROM unnest($1::text[]) AS value WHERE ({0} OPERATOR({1}) $2::{2}) "
                                    "IS NOT FALSE ORDER BY {0} USING OPERATOR({3})",
                                    value, key.after, key.type, key.before),
                        {statistics.front().text("sample"), stuck.key.empty() ? sql::Value() : stuck.key.front()});
  // Each failed try costs a whole deadline, so the steps grow.
  for (std::size_t i = 0; i < later.size(); i = 2 * i + 1) places.push_back({{sql::Value(later.at(i, 0))}});
  return places;
}

std::vector<Owners> Walker::owners_in_a_row(std::size_t count) {
  const auto places = places_after({});
  auto position = places.empty() ? Position{} : places.back();
  const bool by_bounds = by_bounds_;
  std::set<sql::Values> groups;
  std::vector<Owners> owners;
  while (owners.size() < count) {
    pg::Step step;
    try {
      step = ordered([&] {
        pg::Step written{.counts = true};
        written.statement =
            fmt::format("SELECT * FROM {} AS entry", entries(position, 1, keys_and_owners(), written.params));
        return written;
      });
    } catch (const collect::Unmeasurable&) {
      by_bounds_ = by_bounds;  // These owners only give the typical cost, so the walk goes on without the rest.
      break;
    }
    const auto first = std::move(run({step}).front());
    if (first.empty() && position.key.empty()) break;
    position = {first.empty() ? sql::Values() : values_at(first, 0, 0, swept_.group_keys)};
    if (first.empty()) continue;  // At the index's end it goes on from the start.
    if (!groups.insert(position.key).second) break;
    owners.push_back(read_owners(first, 0, keys_.size()));
  }
  return owners;
}

std::vector<Owners> Walker::owners_of_each_size() {
  const auto values =
      Transaction(link_.connection(), pg::catalog_limit, swept_.identity)
          .ask(fmt::format("SELECT unnest(of_each_size) FROM ({}) AS statistics", embedded::queries::leading_values),
               {std::to_string(part_.oid)});
  std::vector<Owners> owners;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto step = ordered([&] {
      pg::Step written{.counts = true};
      written.statement = fmt::format(
          "SELECT * FROM {} AS entry",
          entries(Position{{sql::Value(values.at(i, 0))}}.with_its_key(), 1, keys_and_owners(), written.params));
      return written;
    });
    if (const auto first = std::move(run({step}).front()); !first.empty())
      owners.push_back(read_owners(first, 0, keys_.size()));
  }
  return owners;
}

}  // namespace scanbound::sweep
