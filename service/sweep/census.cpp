// A window is the next so many live entries, counted by owner. It begins after the last owner that was counted, so it
// crosses every entry of each owner that it counts, the dead ones on either side too. The server's counters give the
// window's dead entries and index pages. If those are within `census_overhead`, they are so for each of its owners. If
// not, the window is made smaller, down to one entry, whose owner is then `unbounded`. So is an owner that fills a
// window: the next one leaps over the rest of it.

#include "sweep/census.hpp"

#include <fmt/ranges.h>
#include <utility>

#include "collect/execution.hpp"
#include "measure/visibility_map.hpp"
#include "sql/quote.hpp"
#include "sweep/swept_index.hpp"
#include "sweep/validity.hpp"

namespace scanbound::sweep {
namespace {

constexpr std::int64_t widest_window = 16'384;
constexpr std::size_t spread_owners = 16;

struct Counted {
  std::vector<CountedOwner> owners;  // The last, the middle one, and those that are large enough to keep.
  std::int64_t count = 0;
  std::int64_t rows = 0;
  Walk walk;
  std::int64_t most_in_a_part = 0;  // Of the index pages.
  std::int64_t leaves = 0;          // Those beyond each partition's descents.
  std::int64_t parts = 1;
  std::int64_t leaf_visits = 1;  // Before PostgreSQL 18, a backward scan visits each leaf twice.
  std::int64_t for_each_entry = 1;
  [[nodiscard]] std::int64_t dead() const { return std::max<std::int64_t>(0, walk.entries - rows); }
  [[nodiscard]] std::int64_t overhead() const {
    return for_each_entry * dead() +
           leaf_visits * std::max(most_in_a_part, walk.index_buffers - deepest_descent * (parts - 1));
  }
};

class CensusTaker {
 public:
  CensusTaker(const collect::Application& app, const OwnerKeys& owner, Duration limit, CensusProgress& progress)
      : app_(app), owner_(owner), limit_(limit), progress_(progress) {
    for (const auto& [name, part] : owner.table->parts)
      census_.for_each_entry =
          std::max(census_.for_each_entry, buffers_for_an_entry(part.pages, app.server.block_size));
  }

  void run(const Spend& spend) {
    while (progress_.state == State::under_way) {
      step();
      spend(std::exchange(unspent_, 0));
    }
  }

 private:
  using State = CensusProgress::State;

  void step() {
    auto& size = progress_.window;
    const auto window = read(size);
    if (!window) {
      progress_.state = State::impossible;
      return;
    }
    unspent_ += window->walk.index_buffers + window->walk.heap_buffers;
    const bool bounded = window->overhead() <= census_overhead;
    if (!bounded && size > 1) {
      size = std::max<std::int64_t>(1, std::min(size, window->rows) / 4);
      return;
    }
    bounded ? void(census_.windows.emplace_back(window->rows, window->overhead())) : note_gap(*window);
    if (take(*window, size, bounded)) {
      if (2 * window->overhead() <= census_overhead) size = std::min(2 * size, widest_window);
      return;
    }
    require_same_files(app_.link, owner_.index);
    keep_largest();
    progress_.state = State::finished;
  }

  [[nodiscard]] std::string statement(std::int64_t size, sql::Values& params) const {
    std::vector<std::string> outputs;
    std::vector<std::string> names;
    auto condition = owner_.constants;
    for (const auto& key : owner_.keys) {
      outputs.push_back(
          fmt::format("{} AS {}", key.expression, names.emplace_back(fmt::format("scanbound_{}", names.size()))));
      // IS NOT NULL would leave out a composite key that has a NULL field, though that equals itself.
      condition += fmt::format(" AND {} IS DISTINCT FROM NULL", key.expression);
    }
    auto branches = conditions_after(owner_.keys, position_, false, params);
    for (auto& each : branches) {
      each = fmt::format("(SELECT {} FROM {} AS {} WHERE {} AND {} ORDER BY {} LIMIT {})", fmt::join(outputs, ", "),
                         owner_.table->sql_name, owner_.alias, condition, each, owner_.forward, size);
    }
    std::vector<std::string> order;
    order.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
      order.push_back(fmt::format("{} USING OPERATOR({})", names[i], owner_.keys[i].before));
    return fmt::format(
        "SELECT * FROM (SELECT pg_catalog.count(*) AS n, pg_catalog.row_number() OVER in_order AS place, "
        "pg_catalog.count(*) OVER in_order AS owners, "
        "pg_catalog.sum(pg_catalog.count(*)) OVER in_order AS entries, {0} FROM (SELECT * FROM ({1}) AS branches LIMIT "
        "{2}) AS entry GROUP BY {0} "
        "WINDOW in_order AS (ORDER BY {3} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) AS counted "
        "WHERE n OPERATOR(pg_catalog.>) {4} OR place OPERATOR(pg_catalog.=) ANY (ARRAY[owners, owners "
        "OPERATOR(pg_catalog./) 2]) ORDER BY place",
        fmt::join(names, ", "), fmt::join(branches, " UNION ALL "), size, fmt::join(order, ", "),
        census_.largest_left_out);
  }

  std::optional<Counted> read(std::int64_t size) {
    sql::Values params;
    const auto text = statement(size, params);
    return read(text, params);
  }

  std::optional<Counted> read(const std::string& text, const sql::Values& params) {
    pg::Transaction transaction(app_.link.connection(), limit_, walking_identity(app_, owner_.table->row_security));
    const auto prepared = transaction.prepare(text, params);
    if (!owner_.is_walked_by(prepared.plan())) return std::nullopt;
    const auto before = collect::read_counters(transaction, owner_.index);
    const auto rows = prepared.run();
    Counted window{.parts = std::max<std::int64_t>(1, std::ssize(owner_.index.parts)),
                   .leaf_visits = owner_.index.backward_twice ? 2 : 1,
                   .for_each_entry = census_.for_each_entry};
    for (std::size_t part = 0; const auto& after : collect::read_counters(transaction, owner_.index)) {
      const auto walk = collect::operator-(after, before[part++]);
      window.most_in_a_part = std::max(window.most_in_a_part, walk.index_buffers);
      window.leaves += std::max<std::int64_t>(0, walk.index_buffers - deepest_descent * walk.descents);
      window.walk = {window.walk.descents + walk.descents, window.walk.index_buffers + walk.index_buffers,
                     window.walk.entries + walk.entries, 0, window.walk.heap_buffers + walk.heap_buffers};
    }
    constexpr std::size_t first_key = 4;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      auto& owner = window.owners.emplace_back(sql::Values(), sql::whole_number(*rows.at(row, 0)).value_or(0));
      for (auto column = first_key; column < rows.width(); ++column) owner.key.emplace_back(rows.at(row, column));
    }
    if (!rows.empty())
      std::tie(window.count, window.rows) = std::pair(rows.front().integer("owners"), rows.front().integer("entries"));
    return window;
  }

  // False at the index's end.
  bool take(Counted window, std::int64_t size, bool bounded) {
    const bool full = window.rows == size;
    if (window.owners.empty()) return false;
    position_ = {window.owners.back().key};
    if (full && window.count > 1) {
      // Its last owner may go on, so the next window begins with it.
      position_ = position_.with_its_key();
      window.rows -= window.owners.back().rows;
      --window.count;
      window.owners.pop_back();
    } else if (full || !bounded) {
      window.owners.back().rows = unbounded;
      window.owners.back().is_among_dead = !bounded;
    }
    for (std::int64_t i = 0; i < std::ssize(window.owners); ++i) {
      const auto& owner = window.owners[i];
      // Where the server has left the small ones out, each of the others stands for its share of them.
      const auto place = census_.owners + (i + 1) * window.count / std::ssize(window.owners);
      const bool is_sample = std::ssize(window.owners) == window.count || owner.rows <= census_.largest_left_out;
      if (is_sample && place >= progress_.next_sample) add_sample(owner, place);
      if (owner.rows > census_.largest_left_out) census_.largest.push_back(owner);
    }
    census_.owners += window.count;
    census_.live_rows += window.rows;
    if (census_.largest.size() > 2 * max_owners_probed) keep_largest();
    return full;
  }

  void add_sample(const CountedOwner& owner, std::int64_t place) {
    auto& spread = census_.spread;
    spread.push_back(owner);
    if (spread.size() == spread_owners) {
      for (std::size_t i = 1; i < spread_owners / 2; ++i) spread[i] = spread[2 * i];
      spread.resize(spread_owners / 2);
      progress_.sample_step *= 2;
    }
    progress_.next_sample = place + progress_.sample_step;
  }

  void keep_largest() {
    auto& largest = census_.largest;
    std::ranges::stable_sort(largest, std::greater{}, &CountedOwner::rows);
    if (largest.size() <= max_owners_probed) return;
    census_.largest_left_out = largest[max_owners_probed].rows;
    largest.resize(max_owners_probed);
  }

  // The dead entries of the owners on either side are theirs, and those are probed.
  void note_gap(Counted window) {
    const auto next = window.owners.empty() ? sql::Values() : window.owners.back().key;
    if (const auto between = strictly_between(owner_.keys, owner_.keys.size(), position_.key, next)) {
      const auto vanished =
          read(fmt::format("SELECT 0 AS scanbound_row, 0 AS place, 0 AS owners, 0 AS entries FROM {} AS {} WHERE {} "
                           "AND {} ORDER BY {} LIMIT 1",
                           owner_.table->sql_name, owner_.alias, owner_.constants, *between, owner_.forward),
               {});
      if (vanished) window = *vanished;
      unspent_ += window.walk.index_buffers + window.walk.heap_buffers;
    }
    const auto buffers = window.leaves + std::min(window.dead(), window.walk.heap_buffers);
    if (buffers <= 0 || owner_.index.parts.empty()) return;
    auto& gaps = census_.gaps;
    gaps.push_back(
        {.part = owner_.index.parts.size() == 1 ? owner_.index.parts.front().sql_name : owner_.index.sql_name,
         .after = position_.key,
         .through = next,
         .buffers = buffers,
         .unusable_entries = window.dead(),
         .rows = 1,
         .buffers_now = buffers,
         .leaves_now = window.leaves,
         .surviving = window.dead()});
    std::ranges::stable_sort(gaps, std::greater{}, [&](const Suspect& gap) { return census_.most_cost_of(gap); });
    gaps.resize(std::min(gaps.size(), max_census_gaps));
  }

  const collect::Application& app_;
  const OwnerKeys& owner_;
  Duration limit_;
  CensusProgress& progress_;
  Position& position_ = progress_.position;
  Census& census_ = progress_.census;
  std::int64_t unspent_ = 0;
};

}  // namespace

// The fullest window shows how few pages the live entries need.
std::int64_t Census::most_wasted_outside_gaps() const {
  std::int64_t entries_on_a_page = 50;
  for (const auto& [rows, overhead] : windows)
    entries_on_a_page = std::max(entries_on_a_page, rows / std::max<std::int64_t>(1, overhead));
  std::int64_t most = 0;
  for (const auto& [rows, overhead] : windows) most = std::max(most, overhead - rows / entries_on_a_page);
  return most;
}

void take_census(const collect::Application& app, const OwnerKeys& owner, Duration limit, const Spend& spend,
                 CensusProgress& progress) {
  CensusTaker(app, owner, limit, progress).run(spend);
}

}  // namespace scanbound::sweep
