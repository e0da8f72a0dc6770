#include "workload/harmless_functions.hpp"

#include <algorithm>
#include <string_view>

namespace scanbound::workload {
namespace {

// STABLE alone is not enough: table_to_xml reads any view, and pg_input_is_valid runs any domain's CHECK.
constexpr std::string_view stable_names[] = {"age",
                                             "array_to_json",
                                             "array_to_string",
                                             "concat",
                                             "concat_ws",
                                             "convert",
                                             "convert_from",
                                             "convert_to",
                                             "current_database",
                                             "current_schema",
                                             "current_schemas",
                                             "current_setting",
                                             "current_user",
                                             "date",
                                             "date_add",
                                             "date_bin",
                                             "date_part",
                                             "date_subtract",
                                             "date_trunc",
                                             "enum_first",
                                             "enum_last",
                                             "enum_range",
                                             "extract",
                                             "format",
                                             "generate_series",
                                             "length",
                                             "make_timestamptz",
                                             "money",
                                             "now",
                                             "numeric",
                                             "overlaps",
                                             "pg_backend_pid",
                                             "pg_column_size",
                                             "pg_current_snapshot",
                                             "pg_has_role",
                                             "pg_typeof",
                                             "phraseto_tsquery",
                                             "plainto_tsquery",
                                             "quote_literal",
                                             "quote_nullable",
                                             "row_to_json",
                                             "session_user",
                                             "statement_timestamp",
                                             "text",
                                             "time",
                                             "timestamp",
                                             "timestamptz",
                                             "timetz",
                                             "timezone",
                                             "to_char",
                                             "to_date",
                                             "to_json",
                                             "to_jsonb",
                                             "to_number",
                                             "to_timestamp",
                                             "to_tsquery",
                                             "to_tsvector",
                                             "transaction_timestamp",
                                             "ts_headline",
                                             "txid_current_snapshot",
                                             "unaccent",
                                             "version",
                                             "websearch_to_tsquery",
                                             "xml"};

// These only make up a value.
constexpr std::string_view volatile_names[] = {"clock_timestamp",  "gen_random_uuid",  "random",
                                               "timeofday",        "uuid_generate_v1", "uuid_generate_v4",
                                               "uuid_generate_v7", "uuidv4",           "uuidv7"};

}  // namespace

bool is_harmless(const std::string& name, char volatility) {
  if (volatility == 'i') return true;
  if (volatility == 'v') return std::ranges::contains(volatile_names, name);
  return name.starts_with("json_") || name.starts_with("jsonb_") || std::ranges::contains(stable_names, name);
}

}  // namespace scanbound::workload
