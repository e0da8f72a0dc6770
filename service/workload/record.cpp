#include "workload/record.hpp"

#include <fmt/format.h>

#include <boost/algorithm/hex.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <set>

#include "embedded/queries.hpp"

namespace scanbound::workload {
namespace {

constexpr Duration longest_reading{30'000};
constexpr std::int64_t max_text_bytes = 256 << 10;
constexpr std::int64_t max_bytes_of_all_texts = 32 << 20;
constexpr const char* update_command = "run ALTER EXTENSION pg_stat_statements UPDATE, as the extension's owner";

void read_text(const pg::Rows::Row& row, Recorded& recorded) {
  if (!recorded.id) {
    recorded.obstacle = "this role may not read the text of other roles' statements; grant it pg_monitor";
  } else if (row.integer("length") == 0) {
    recorded.obstacle = "the server has no text for it, or none that it can send";
  } else if (!row.maybe_text("text")) {
    recorded.obstacle = "its text is past the limit of 256 KiB, or of 32 MiB for all statements";
  } else {
    const auto bytes = boost::algorithm::unhex(row.text("text"));
    recorded.text = boost::locale::conv::utf_to_utf<char>(bytes);
    if (recorded.text != bytes) recorded.obstacle = "its text is not UTF-8, so it cannot be sent again";
  }
}

void add_search_paths(pg::Link& link, Record& record) {
  std::set<Oid> roles;
  for (const auto& each : record.statements) roles.insert(each.role_oid);
  std::map<Oid, std::string> paths;
  for (const auto& row :
       pg::observe(link, embedded::queries::sender_paths, {pg::oid_array({roles.begin(), roles.end()})}).all())
    paths[row.integer("role_oid")] = row.text("path");
  for (auto& each : record.statements) {
    if (paths.contains(each.role_oid)) each.search_path = paths.at(each.role_oid);
  }
}

Record read_entries(pg::Transaction& transaction, const pg::Rows::Row& extension, Texts texts,
                    std::optional<std::int64_t> only) {
  const auto schema = extension.text("schema");
  const auto reset_at = extension.flag("has_info")
                            ? fmt::format("(SELECT stats_reset FROM {}.pg_stat_statements_info())", schema)
                            : "NULL";
  const auto rows =
      transaction.query(fmt::format(fmt::runtime(embedded::queries::recorded_statements), fmt::arg("schema", schema),
                                    fmt::arg("reset_at", reset_at)),
                        {only.transform([](std::int64_t id) { return std::to_string(id); }),
                         std::to_string(max_recorded), std::to_string(max_text_bytes),
                         std::to_string(max_bytes_of_all_texts), texts == Texts::wanted ? "true" : "false"});
  Record record{.read_at = extension.integer("now")};
  for (const auto& row : rows.all()) {
    auto& recorded = record.statements.emplace_back(row.maybe_integer("id"), row.integer("role_oid"), row.text("role"));
    recorded.usage = {row.integer("calls"), row.integer("rows"), row.integer("buffers"),
                      row.maybe_number("seconds").value_or(0), row.maybe_integer("since")};
    recorded.longest_ms = row.maybe_number("longest_ms").value_or(0);
    read_text(row, recorded);
    record.left_out = row.integer("statements") - std::ssize(rows);
  }
  if (!extension.flag("has_info"))
    record.hint = fmt::format("pg_stat_statements is at version {}, and cannot say since when it counts: {}",
                              extension.text("version"), update_command);
  return record;
}

// The extension converts the texts of every database, so one bad byte in any of them makes it refuse them all.
std::optional<Record> read_whatever_it_gives(pg::Link& link, Texts texts, std::optional<std::int64_t> only) try {
  auto transaction = begin_reading(link);
  return read_record(transaction, texts, only);
} catch (const pg::Error& error) {
  if (texts == Texts::not_needed || (error.sqlstate != "22021" && error.sqlstate != "22P05")) throw;
  auto record = read_whatever_it_gives(link, Texts::not_needed, only).value_or(Record());
  record.hint = fmt::format(
      "pg_stat_statements gives no text at all, since an entry of a database with another encoding cannot be converted "
      "({}). Remove that database's entries with pg_stat_statements_reset(0, DATABASE_OID, 0)",
      error.what());
  return record;
}

}  // namespace

// The entries are sorted with their texts, which should not take a temporary file.
pg::Transaction begin_reading(pg::Link& link) {
  return {link.connection(), longest_reading,
          pg::Identity::observer().with({{"work_mem", "64MB"}, {"lock_timeout", "1s"}})};
}

std::optional<Record> read_record(pg::Link& link, Texts texts, std::optional<std::int64_t> only) {
  auto record = read_whatever_it_gives(link, texts, only);
  if (record && texts == Texts::wanted) add_search_paths(link, *record);
  return record;
}

std::optional<Record> read_record(pg::Transaction& transaction, Texts texts, std::optional<std::int64_t> only) try {
  const auto found = transaction.query(embedded::queries::record_extension);
  if (found.empty()) return std::nullopt;
  if (!found.front().flag("readable"))
    throw std::invalid_argument(
        fmt::format("pg_stat_statements is at version {}, which is too old to be read\nHINT: {}",
                    found.front().text("version"), update_command));
  return read_entries(transaction, found.front(), texts, only);
} catch (const pg::Error& error) {
  if (error.sqlstate != "55000") throw;  // It is not in shared_preload_libraries.
  return std::nullopt;
}

std::optional<Usage> usage_between(const Usage& first, Instant first_read_at, const Usage& second) {
  // The entry was reset or evicted meanwhile, so all that it has now is new.
  if (second.since != first.since || second.calls < first.calls || second.buffers < first.buffers)
    return Usage{second.calls, second.rows, second.buffers, second.seconds, first_read_at};
  if (second.calls == first.calls) return std::nullopt;
  return Usage{second.calls - first.calls, second.rows - first.rows, second.buffers - first.buffers,
               second.seconds - first.seconds, first_read_at};
}

}  // namespace scanbound::workload
