#pragma once

// The argument. Every owner is either probed with the real statement, or bounded:
//
// 1. The census counts each owner's entries, and shows that its stretch has few dead entries and leaves.
// 2. A plan that reads one table once, through that stretch, costs at most a heap page for each entry and that
//    overhead, whatever it filters, sorts or counts, and wherever a cursor starts it. So a small owner needs no probe.
//    Nor does a larger one, where every plan is `constant` and so stops after as few entries.
// 3. That is not so for a value in TOAST, so the owners who have one are probed. A join is bounded step by
//    step, if it has a shape that plan_cost.hpp knows and all owners get the same one. Otherwise all are probed.
// 4. The planner tells apart only the values that its statistics name. Those are probed, a few others, and one
//    from each partition. If one of the others gets a plan that leaves its stretch, all are probed. So they are where
//    the planner has more to go by: an index's predicate, or a second test of the owner's parameter.
// 5. A probe speaks for one cursor. For a large owner, one walk of its rows bounds every page, if its plans pass those
//    rows straight to the LIMIT. Where that cannot, as with a join, each page of a small table is probed. So are the
//    table's first and last pages, where the cursor alone can lead the planner to an index in its order, and each
//    owner's first page. If a cursor from anywhere in the statistics leaves the stretch in another way, every page is.
// 6. An owner with only dead rows cannot be named. It gets the plan of one with no rows, and a census of each index in
//    that plan finds its stretch as a gap. Where a call reads several stretches, their worst are added up.
// 7. If any call would make the server adopt a generic plan that differs, that plan is held to the same.
// 8. Every use of an owner's parameter is accounted for. Where it is compared with another column, that column's values
//    are probed too. So are the owners whom a partial index lacks, if a plan reads another, and an owner who has no row
//    at all. That one speaks only for the scans that it ran: any other must not pass other owners' rows. Any other use
//    of the parameter withdraws the proof.
// 9. Where no index keeps an owner's rows together, all are probed, unless the plan scans all of a small table.
//    One who has no row costs what any other such does, if it is sought in a B-tree.
// 10. Lookups by a unique key need no census, while their tables have few dead rows and nothing keeps those alive.
// 11. Each probe is held to the bound. That is then challenged with the smallest owners it covers, and a few others.
// 12. A list of owners costs at most what its members do one by one, if its plan stays on their stretches. The
//     planner goes by the rows that it expects, so lists are tried from an unknown owner's up to the commonest's.
// 13. A parameter outside the owner's key may lead the planner to another index. So owners of each size are tried with
//     its commonest value, and with one that no row has. Each plan must stay on the owner's stretch, or read that of
//     the value, in an index whose large values all get a plan that stays.
// 14. A SELECT stands in for a write or a lock. That must get the same policies, scan each table that the statement
//     names, and visit the rows that a write joins. The statement must call nothing that may read.
//     The server's own plans, for the rest of a limited write and along a foreign key, must scan no more than it does.
//
// Wherever a step fails, `not_shown` says so, and the sweep is not proven.

#include "measure/owner_uses.hpp"
#include "measure/parameter_sources.hpp"
#include "measure/planning_by_value.hpp"
#include "measure/scans.hpp"
#include "measure/stand_in.hpp"
#include "sweep/owner_sweep.hpp"
#include "sweep/owner_tally.hpp"
#include "sweep/paging.hpp"
#include "sweep/seen_plans.hpp"
#include "sweep/size_bound.hpp"
#include "sweep/statistics.hpp"

namespace scanbound::sweep {

inline constexpr std::int64_t most_pages_probed = 5000;
/// For one purpose, such as the extremes of a statement's parameters.
inline constexpr std::size_t most_made_up_calls = 500;

/// The sweep of one statement's owners. Only the functions of owner_sweep.hpp use it.
class OwnerSweep {
 public:
  OwnerSweep(const collect::Application& app, const Selector& written, BestPlan best, SharedWalks& shared,
             const Spend& spend, Sweep& sweep, const TrialOptions& options);
  Proof run();
  /// The selector's parameters are the members of one list of that length, or one array.
  std::optional<Proof> run_for_lists(std::int64_t length, bool is_array);

 private:
  struct Tried {
    std::vector<sql::Values> ranges;
    std::optional<std::int64_t> buffers;
    bool leaves_stretch = false;             // Some plan of its does.
    std::vector<std::size_t> unwalked_ends;  // The positions in `ranges` whose plans a walk does not speak for.
    bool is_as_walked = true;                // So are its pages between.
    std::optional<std::int64_t> paged_as;    // Its size then. The census of another index may make it larger.
    std::int64_t rows_walked = 0;            // If its pages rest on a walk.
  };

  // owner_sweep.cpp
  // The probes' transaction ends first, so that the connection is free.
  const collect::Application& app() {
    trials_.rest();
    return app_;
  }
  [[nodiscard]] Work work_in(const sql::Plan& plan, const sql::Values& params) const;
  [[nodiscard]] bool may_be_proven() const { return sweep_.not_shown.empty() && !withdrawal_; }
  [[nodiscard]] bool is_within_budget(const Trial& trial) const {
    return trial.finished() && trial.buffers <= sweep_.budget;
  }
  const Census* census_of(const OwnerKeys& keys);
  const HeapValues& heap_values(const TableOutline& table, const std::vector<std::string>& expressions,
                                const std::vector<std::string>& toasted);
  bool by_index();
  void try_toasted_owners();
  void try_large_owners(const OwnerKeys& keys);
  std::vector<sql::Values> ranges_of(const sql::Values& key);
  std::vector<sql::Values> ranges_at(const sql::Values& key, std::int64_t depth);
  void hold_bound_to(const Trial& trial, const sql::Values& params, const CountedOwner& owner);
  void try_ends_of(const CountedOwner& owner, Tried& tried);
  void try_owner(const CountedOwner& owner, bool is_typical);
  std::optional<Trial> probe(const sql::Values& params, bool is_typical);
  std::optional<sql::Plan> plan_of_made_up(const sql::Values& params, const char* what);
  [[nodiscard]] bool is_known_to_be_hurt(const sql::Values& params) const;
  std::optional<sql::Plan> require_within_budget(const sql::Values& params, const char* what);
  void doubt_what_probes_leave_out();

  // named_owners.cpp
  [[nodiscard]] bool only_its_table_tells_owners_apart() const;
  void try_named_owners(const Census& census);
  void try_each_class(const Census& census);
  std::optional<sql::Values> ordinary_owner_in(const TablePart& part);
  void try_an_owner_of_each_part();

  // other_values.cpp
  bool try_every_other_value();
  [[nodiscard]] std::set<std::string> owner_sources() const;
  [[nodiscard]] sql::Values with_common_keys(sql::Values call, std::size_t rank) const;
  void add_extremes(std::vector<sql::Values>& calls, const std::string& key);
  std::optional<std::vector<sql::Plan>> strays_among(const std::vector<sql::Values>& calls);
  bool only_small_values_stray(const sql::Plan& plan, const std::vector<sql::Values>& calls);
  void try_extremes_of_other_parameters(const Census& census);
  void try_commonest_values();

  // owner_pages.cpp
  [[nodiscard]] bool is_as_walked(const sql::Plan& plan, const sql::Values& params) const;
  bool is_costly(const sql::Values& params);
  void try_pages_between(const CountedOwner& owner, Tried& tried);
  void try_every_page(const CountedOwner& owner, Tried& tried);
  void doubt_walks();
  [[nodiscard]] bool sorts_fewer_than(std::int64_t few, const sql::Values& page, const sql::Plan& plan) const;
  bool pages_sort_fewer_than(std::int64_t few, const std::vector<sql::Values>& pages, std::int64_t& expected);
  bool middle_pages_are_as_walked(const CountedOwner& owner);
  bool only_its_tail_is_sorted(const CountedOwner& owner, const Tried& tried, std::int64_t page_rows);

  // cursor_plans.cpp

  void try_first_page(const sql::Values& page, bool stands_for_others);
  void try_cursors_across_the_table(const Census& census);
  void try_outermost_pages();
  bool try_pages_from_an_end(const TablePart& part, const std::string& condition, const std::string& order);

  // absent_owners.cpp
  const OwnersWithoutRows& absent_values(const std::string& key);
  sql::Values values_for_absent_owners(const std::string& key);
  std::optional<sql::Plan> try_absent_owner(const sql::Values& params, const char* what);
  void try_owners_without_rows();
  bool try_extremes_of_the_keys(const Census& census);
  void try_purged_owners();
  void try_joint_combinations(const std::set<std::string>& keys);
  void try_combinations_without_rows(std::vector<std::vector<sql::Values>> named, const std::set<sql::Values>& present,
                                     const std::vector<std::optional<std::size_t>>& sources);
  void doubt_lossy_indexes();
  void try_owners_that_are_gone(const HeapValues& all);

  // dead_owners.cpp
  void name_vanished_owner(const OwnerKeys& keys, const Suspect& gap);
  void note_dead_stretches(std::size_t scan, std::int64_t count, std::int64_t wasted);
  [[nodiscard]] std::size_t scan_of(const OwnerRead& read) const;
  void note_gaps(const OwnerKeys& keys, const Census& census, std::size_t scan);
  void add_up_dead_stretches();
  void search_for_dead_owners(const OwnerRead& read, std::int64_t buffers);
  void try_large_values_of_one_key(const OwnerRead& read, const sql::Values& params, std::int64_t buffers);
  void doubt_absent_owners();

  // other_owners.cpp
  [[nodiscard]] std::vector<std::string> sources_of_parameters() const;
  [[nodiscard]] bool takes_one_key() const;
  void by_heap();
  void try_largest_from_elsewhere();
  void note_plan(const sql::Plan& plan, PlanMode mode);
  bool lookups_are_within_budget();
  void try_owners_from_elsewhere();
  void try_owners_outside_the_index();

  // generic_plan.cpp
  [[nodiscard]] bool is_off_generic(const sql::Plan& plan) const;
  void keep_if_dearest(const sql::Values& params, const sql::Plan& plan);
  bool may_adopt_generic();
  void doubt_plans_kept_for_a_setting();
  void hold_bound_to_the_generic_plan();
  void note_generic_run(const sql::Values& params, const Trial& trial);
  bool is_costly_in_generic_plan(const sql::Values& params);
  void try_made_up_calls_in_generic_plan();
  void hold_generic_plan_to_the_same();

  // stand_ins.cpp
  void doubt_policies_for_writes();
  void doubt_calls_left_out();
  void doubt_names_left_out(const BestPlan& planned);
  void doubt_rest_of_a_limited_write();
  void doubt_lookup_by_value(const TableOutline& table, const std::string& column);
  void doubt_stand_in();

  // bounded_owners.cpp
  StepFacts step_facts();
  bool by_unique_key();
  void challenge(const Census& census);

  const collect::Application& app_;
  SharedWalks& shared_;
  const Spend& spend_;
  Sweep& sweep_;
  BestPlan best_;
  Selector selector_;
  BestPlan uses_;  // The same, with a parameter for each setting that names the owner.
  std::optional<std::size_t> scan_;
  const TableOutline* table_;
  OwnerTrials trials_;
  OwnerTally tally_;
  Statistics statistics_;
  const TrialOptions& options_;

  std::optional<OwnerKeys> keys_;
  std::vector<std::optional<std::size_t>> sources_;  // For each of `params`, the owner's key that gives it.
  std::vector<std::size_t> other_parameters_;        // The places of those that are neither that nor a cursor.
  bool lacks_other_values_ = false;                  // An owner's size does not cover all of their values.

  std::optional<Paging> paging_;
  bool cursor_may_stray_ = false;                                    // So no walk speaks for an owner's pages.
  std::map<std::string, std::string> cursor_types_;                  // By their `from`.
  std::vector<std::pair<std::string, sql::Value>> sampled_cursors_;  // With their `from`.
  bool some_cursor_sorts_ = false;
  std::set<sql::Values> first_pages_;
  std::int64_t pages_probed_ = 0;
  bool has_tried_tail_ = false;
  std::optional<SizeBound> bound_;
  std::map<sql::Values, Tried> tried_;
  std::set<sql::Values> named_;
  std::vector<std::vector<sql::Values>> named_by_key_;  // The commonest first.
  bool plans_by_value_ = false;                         // The planner may tell apart values that no statistics name.
  std::set<sql::Values> costly_;
  struct Dearest {
    sql::Values params;
    double cost = -1;  // By the planner's estimate.
    bool was_asked = false;
  } dearest_;
  std::optional<sql::Values> adopter_;
  bool adoption_is_sure_ = false;  // Otherwise a costly generic plan only withdraws the proof.
  std::vector<sql::Values> off_generic_;
  bool generic_plan_differs_ = false;  // In its steps, from that of one of those.
  std::map<sql::Values, const char*>
      made_up_;                            // Those that the proof covers and that get another plan, with what each is.
  std::optional<std::string> withdrawal_;  // It is told last, so that the search for a real call goes on.
  std::set<sql::Values> absent_calls_;
  std::vector<std::pair<sql::Values, sql::Plan>> absent_plans_;
  std::optional<SeenPlans> seen_;
  std::int64_t largest_scanned_ = 0;  // The pages of a table that a probe has searched from its start.
  bool may_read_ahead_ = false;
  bool may_skip_joined_rows_ = false;  // Some probe of a write did not visit them.
  bool starts_elsewhere_ = false;      // Some join has work to do for an owner with no rows.
  std::vector<OtherColumn> other_columns_;
  bool reads_uncounted_rows_ = false;  // Some plan reads an index that has more rows than the counted one.

  // For each scan: the stretches that one call reads, and the most that one with no live row costs.
  std::map<std::size_t, std::pair<std::int64_t, std::int64_t>> dead_stretches_;
  std::int64_t lookups_of_absent_owners_ = 0;  // What the rows of other tables may add, for one who was not probed.
  std::map<Oid, std::optional<std::int64_t>> dead_rows_;
  std::map<std::string, std::optional<std::int64_t>> fan_outs_;  // By a scan's index and condition.
  std::set<std::string> counted_;                                // The indexes whose gaps have been noted.
  Proof proof_;
};

}  // namespace scanbound::sweep
