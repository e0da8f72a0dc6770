#pragma once

#include <set>
#include <utility>

#include "pg/pipeline.hpp"
#include "sweep/keyset.hpp"
#include "sweep/worst_call.hpp"

namespace scanbound::sweep {

/// Reads windows of one physical index. Each is one read-only transaction under the deadline, and runs only if it
/// plans as ordered scans of that index. Every call throws Error.
class Walker {
 public:
  Walker(pg::Link& link, const SweptIndex& swept, const IndexPart& part);

  /// At least `rows` live rows, or all that are left; with the owners of row number `first_sample` (from 1) and of
  /// every `stride`th after it.
  Window read(const Position& from, std::int64_t rows, std::int64_t first_sample, std::int64_t stride);

  /// `heap_before` as it is now, for a window that has been read once.
  std::map<std::int64_t, std::int64_t> heap_before_now(const Window& window);

  /// How many rows that window would have had, if it had not been cut.
  std::int64_t count_uncut(const Window& window, std::int64_t rows);

  /// The next `rows` rows, one by one, each with its heap page as a selector would read it.
  std::vector<WalkedRow> read_rows(const Position& from, std::int64_t rows);

  /// What lies between two groups, and belongs to neither. No value where one scan cannot tell.
  std::optional<Effort> between(const Position& one, const Position& other);

  /// Those of the group that `row` is in.
  Edges edges(const Position& row);

  /// The buffers that its statements have visited since the last call.
  std::int64_t take_spent() { return std::exchange(spent_, 0); }

  /// Places to go on from, nearest first, if what follows `stuck` cannot be walked in time.
  std::vector<Position> places_after(const Position& stuck);

  /// One row's owners for each size that the planner's statistics give a leading value, the largest first.
  std::vector<Owners> owners_of_each_size();

  /// The owners of the first rows of `count` groups in a row, from the middle of the index. Each group counts once,
  /// however many rows it has.
  std::vector<Owners> owners_in_a_row(std::size_t count);

  /// Throws Error with pg::Fault::table_locked if a lock keeps readers out.
  void require_unlocked();

 private:
  [[nodiscard]] std::string counters() const;
  [[nodiscard]] std::vector<std::string> branches(const Position& from, const std::string& outputs,
                                                  sql::Values& params) const;
  [[nodiscard]] std::string entries(const Position& from, std::int64_t rows, const std::string& outputs,
                                    sql::Values& params) const;
  [[nodiscard]] std::string gathered(const Position& from, const std::vector<std::string>& values, sql::Values& params,
                                     std::string& last) const;
  [[nodiscard]] std::string keys_and_owners() const;
  [[nodiscard]] Owners read_owners(const pg::Rows& rows, std::size_t row, std::size_t column) const;
  [[nodiscard]] pg::Step window_step(const Position& from, std::int64_t rows, std::int64_t first_sample,
                                     std::int64_t stride, int negligible) const;
  Window read_window(const Position& from, std::int64_t rows, std::int64_t first_sample, std::int64_t stride,
                     int negligible);
  Effort to_first_row(const std::string& condition, const std::string& order);
  pg::Step ordered(const std::function<pg::Step()>& write);
  std::vector<pg::Rows> run(std::vector<pg::Step> steps, bool reads_heap = false);

  pg::Link& link_;
  const SweptIndex& swept_;
  const IndexPart& part_;
  std::string table_;
  std::vector<Key> keys_;
  std::string order_by_;
  std::string reverse_order_;
  bool by_bounds_ = false;
  std::int64_t spent_ = 0;
  std::set<std::string> ordered_;  // The statements whose plans have been seen.
};

}  // namespace scanbound::sweep
