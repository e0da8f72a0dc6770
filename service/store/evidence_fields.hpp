#pragma once

// The names that saved evidence gives to the fields of each type. They are the file's format, and never change: after
// renaming a member, list it here as `Field{"old_name", &Type::new_name}`. A member that is not listed does not
// compile.

#include <boost/preprocessor/seq/enum.hpp>
#include <boost/preprocessor/seq/transform.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <tuple>

#include "store/saved_index.hpp"

namespace scanbound::store {

template <class Pointer>
struct Field {
  const char* name;
  Pointer member;
};

template <class Type>
struct SavedFields;

// NOLINTBEGIN(bugprone-macro-parentheses): a type's name cannot stand in parentheses.
#define SAVED_FIELD(unused, Type, member) (Field{BOOST_PP_STRINGIZE(member), &Type::member})
#define SAVED_AS(Type, ...)                                                                                   \
  template <>                                                                                                 \
  struct SavedFields<Type> {                                                                                  \
    static constexpr auto all = std::make_tuple(                                                              \
        BOOST_PP_SEQ_ENUM(BOOST_PP_SEQ_TRANSFORM(SAVED_FIELD, Type, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)))); \
  };
// NOLINTEND(bugprone-macro-parentheses)

SAVED_AS(Limits, rows, time, buffers, bytes, unusable_per_row, churn_per_row, lock, commit_grace, warn_at)
SAVED_AS(Setting, name, value)
SAVED_AS(Parameter, name, from)
SAVED_AS(Chunk, statement, index)
SAVED_AS(Digest, value, digest)
SAVED_AS(FixedValue, number, name, value, source)
SAVED_AS(Selector, name, statement, index, range, params, samples, overflow, hide, limits, chunk, digest, plan, growth,
         values, prepared)
SAVED_AS(Operation, name, selectors)
SAVED_AS(Acceptance, cause, selector, params, reason, until)
SAVED_AS(Hiding, columns, all)
SAVED_AS(Contract, name, limits, role, settings, selectors, reads, forgets, also_maintain, accepted, hiding)
SAVED_AS(ServerFacts, version, database, block_size, standby, sends_feedback, track_counts, sees_all_backends,
         autovacuum, pathcheck, aurora, shows_system, shows_checkpoint, old_statistics, catalog_slot)
SAVED_AS(Failure, cause, detail)
SAVED_AS(Holder, kind, pid, name, user, application, database, state, since, xid_age, seconds, has_snapshot_here,
         follows_publisher, lasting, elsewhere)
SAVED_AS(RoleFacts, sql_name, settings, stands_in, lacks_statement_timeout, lacks_idle_timeout)
SAVED_AS(IndexPart, oid, table_oid, toast_oid, toast_index_oid, schema, name, table, sql_name, table_sql_name, pages,
         table_pages, fillfactor, live_tuples, dead_tuples, entries, has_toasted_values, has_invalid_index, excludes,
         autovacuum, autovacuum_trigger, counted, deletes, updates, hot_updates, changed_since_analyze,
         seconds_since_vacuum, ever_analyzed)
SAVED_AS(SavedIndex, oid, table_oid, sql_name, table, table_sql_name, valid, btree, partitioned, being_built,
         row_security, keys, key_columns, oid_keys, included, predicate, fixed_width, least_key_bytes, parts,
         backward_twice)
SAVED_AS(IndexLookup, facts, failure, namesake)
SAVED_AS(sql::PlanNode, parent, depth, type, relationship, subplan, schema, relation, alias, index, cte,
         index_condition, filter, one_time_filter, run_condition, sort_keys, backward, loops, rows, rows_filtered,
         heap_fetches, buffers, join_type, join_filter, inner_unique, strategy, function_call, output, estimated_rows,
         parent_alias)
SAVED_AS(sql::Plan, nodes, planning_buffers, server_seconds, estimated_cost, compiled, temp_blocks)
SAVED_AS(Walk, descents, index_buffers, entries, fetched, heap_buffers, toast_buffers)
SAVED_AS(Run, ending, plan, seconds, walks, planner_warnings, unwrapped)
SAVED_AS(EntrySize, bytes, deduplicated)
SAVED_AS(Layout, live, leaves, heap_pages)
SAVED_AS(Estimate, condition, expected, counted, counted_all)
SAVED_AS(RowLock, holder, seconds)
SAVED_AS(DeadRows, table, parent, dead, live, whole_table, buffers, met, surviving, may_share_entries,
         seconds_since_vacuum)
SAVED_AS(RangeEvidence, params, generic, rescan, custom, entry_size, layout, layout_entry_size, limit_values,
         plans_when_pinned, plans_as_stored, failure, as_stored, generic_adoptable, estimate, row_lock, without_jit,
         dead_rows)
SAVED_AS(TablePart, oid, toast_oid, sql_name, pages, has_toasted_values, live_rows, dead_rows)
SAVED_AS(ColumnOutline, type, few_values, toastable, seldom_varies, is_text)
SAVED_AS(KeyOutline, text, descending, nulls_first, plain, collation, operator_class)
SAVED_AS(IndexOutline, sql_name, names, btree, unique, whole_table, keys, predicate, included, method)
SAVED_AS(ForeignKey, references, columns)
SAVED_AS(TableOutline, oid, name, sql_name, partitioned, row_security, parts, partition_columns, columns, indexes,
         foreign_keys)
SAVED_AS(Schema, server_version, tables, reading_functions, volatile_functions, may_look_up)
SAVED_AS(UnindexedKey, name, table, create_index)
SAVED_AS(BestPlan, plan, unindexed, schema, of_whole_write, takes_advised_index, judged_sql, unmeasured, unindexed_keys)
SAVED_AS(SelectorEvidence, index, ranges, failure, plan_without_index, best, remedial)
SAVED_AS(ReadRun, params, ending, overflowed, seconds, failure)
SAVED_AS(DeleteEffect, kind, name, table, reaches)
SAVED_AS(LockHold, table, holder, seconds)
SAVED_AS(ForgetEvidence, effects, own_longest_hold, watched, holds, failure)
SAVED_AS(Leftover, sql_name, rebuild_succeeded, table_sql_name, bytes)
SAVED_AS(ContractEvidence, failure, role, selectors, reads, forgets, other_indexes, leftovers)
SAVED_AS(IndexAge, first_seen_at, rebuilt_at, seconds, exact, deletes, deletes_exact, erased, vacuumed_since_erased)
SAVED_AS(RangeName, contract, selector, params)
SAVED_AS(Position, key, row)
SAVED_AS(Suspect, part, after, through, owner, buffers, unusable_entries, from, rows, buffers_now, leaves_now,
         surviving, reported, cut_short)
SAVED_AS(Crowded, owner, rows, overflows)
SAVED_AS(Gap, part, after, through, skipped)
SAVED_AS(RangeCost, owner, buffers)
SAVED_AS(Sweep, contract, index, table, budget, pass, finished, coverage, finished_at, not_shown, live_rows, buffers,
         seconds, suspects, crowded, gaps, flipped, failure, in_background, selector, owners, probed, costliest,
         typical_buffers, spread, definition, unchanged_at, has_hidden_keys)
SAVED_AS(Examined, contract, table, object, aspect, reach, detail, remedy, selectors)
SAVED_AS(Verification, finished_at, seconds, deep, examined, cluster, timeline)
SAVED_AS(Forecast, owner, range, limit, most, now, per_hour, reaches_at, points, since)
SAVED_AS(Shortfall, job, recommendation, buffers)
SAVED_AS(Evidence, checked_at, seconds, server, failure, horizon, contracts, cluster, timeline, ages, sweeps,
         verification, keeps_state, state_failure, unvacuumed, forecasts, shortfalls)

#undef SAVED_AS
#undef SAVED_FIELD

}  // namespace scanbound::store
