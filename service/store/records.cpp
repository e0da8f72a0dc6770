#include "store/records.hpp"

#include <nlohmann/json.hpp>

#include "store/state_file.hpp"

namespace scanbound {

template <class Enum>
concept Named = requires(Enum value) { name_list(value); };

}  // namespace scanbound

template <scanbound::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = name_of(value); }
  static void from_json(const json& in, Enum& value) {
    for (const auto each : scanbound::values_of<Enum>()) {
      value = each;
      if (in == name_of(each)) return;
    }
    throw scanbound::store::StateError("the state file has a damaged record: " + in.dump());
  }
};

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::optional<Value>() : in.get<Value>();
  }
};

namespace scanbound {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sighting, at, oid, file, tablespace, timeline, statistics, deletes,
                                                vacuums, newest_file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PartHistory, last, first_seen_at, rebuilt_at, rebuilt_after, deletes,
                                                deletes_complete)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RangeName, contract, selector, params)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobIntent, pid, mark, backend_start, copies_before)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Job, target, recommendation, action, object, table, sql, cluster, state,
                                                message, queued_at, started_at, ended_at, buffers_before,
                                                predicted_buffers, buffers_after, owner, range, fell_short, held_back,
                                                intent)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Position, key, row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Suspect, part, after, through, owner, buffers, unusable_entries, from,
                                                rows, buffers_now, leaves_now, surviving, reported, cut_short)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Crowded, owner, rows, overflows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RangeCost, owner, buffers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Gap, part, after, through, skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sweep, contract, index, table, budget, pass, finished, coverage,
                                                finished_at, not_shown, live_rows, buffers, seconds, suspects, crowded,
                                                gaps, flipped, selector, owners, probed, costliest, typical_buffers,
                                                spread, definition, unchanged_at)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Examined, contract, table, object, aspect, reach, detail, remedy,
                                                selectors)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Verification, finished_at, seconds, deep, examined, cluster, timeline)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Culprit, pid, application, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Incident, began_at, ended_at, status, contract, selector, params, range,
                                                object, table, causes, worst_buffers, holder, jobs, relapses,
                                                quiet_checks, owners, ranges, last_seen_at, end_observed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Series, contract, selector, params, range, buffer_budget, row_limit)

namespace sweep {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Candidate, owner, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Cursor, sweep, definition, parts_done, part, position, extra_of_parts,
                                                worst_extra, candidates, owners_by_size, deepest, spread, skipped_ties,
                                                changes, of_last_pass)

}  // namespace sweep

namespace store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SweepState, cluster, cursors, shown)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Erasure, files, vacuums)

bool is_summary(const std::string& text) {
  const auto record = nlohmann::json::parse(text, nullptr, false);
  return record.contains("checked_at") && record.contains("status") && record.contains("selectors");
}

template <class Record>
std::string to_record(const Record& value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Record>
Record from_record(const sql::Value& text) try {
  return nlohmann::json::parse(text.value_or("")).get<Record>();
} catch (const nlohmann::json::exception& error) {
  throw StateError(std::string("the state file has a damaged record: ") + error.what());
}

template std::string to_record(const PartHistory&);
template std::string to_record(const Erasure&);
template std::string to_record(const Job&);
template std::string to_record(const SweepState&);
template SweepState from_record(const sql::Value&);
template std::string to_record(const Verification&);
template Verification from_record(const sql::Value&);
template PartHistory from_record(const sql::Value&);
template Erasure from_record(const sql::Value&);
template Job from_record(const sql::Value&);
template std::string to_record(const Incident&);
template Incident from_record(const sql::Value&);
template std::string to_record(const Series&);
template Series from_record(const sql::Value&);

}  // namespace store
}  // namespace scanbound
