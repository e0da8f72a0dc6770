#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "contract/hiding.hpp"
#include "contract/named_enum.hpp"
#include "sql/quote.hpp"
#include "sql/session.hpp"
#include "sql/statement.hpp"

namespace scanbound {

/// What the default budget allows for index pages, on top of two heap pages per row.
inline constexpr std::int64_t index_buffer_allowance = 64;

inline constexpr std::int64_t max_rows = 1'000'000;

struct Limits {
  std::int64_t rows = 1024;
  Duration time{1000};
  std::optional<std::int64_t> buffers;
  std::int64_t bytes = 64 << 20;  ///< Of the values in one answer.
  double unusable_per_row = 1;
  double churn_per_row = 2;
  Duration lock{1000};
  Duration commit_grace{250};
  double warn_at = 0.75;

  /// The statement's LIMIT: the extra row is how an overflow shows.
  [[nodiscard]] std::int64_t fetch() const { return rows + 1; }
  [[nodiscard]] std::int64_t buffer_budget() const { return buffers.value_or(2 * fetch() + index_buffer_allowance); }

  bool operator==(const Limits&) const = default;
};

/// The server ignores its letter case.
std::string setting_name(const std::string& written);

/// What to do instead, for a setting that would undo what makes a probe safe, or its measurement true.
std::optional<std::string_view> why_reserved(std::string_view name);

struct Parameter {
  std::string name;
  std::optional<std::string> from;

  bool operator==(const Parameter&) const = default;
};

/// Who gave a value: the user or the schema; or a guess from the table's rows, of a state or of any other column.
SCANBOUND_ENUM(ValueSource, written, state, row)

/// A parameter that has the same value for every range.
struct FixedValue {
  std::size_t number = 0;
  std::string name;
  sql::Value value;
  ValueSource source = ValueSource::written;

  bool operator==(const FixedValue&) const = default;
};

SCANBOUND_ENUM(Overflow, refuse, page)

/// With `exact`, the plan must keep D3. With `any`, its measured cost decides.
SCANBOUND_ENUM(PlanRule, exact, any)

/// What a plan's work depends on, from best to worst.
SCANBOUND_ENUM(Growth, constant, filtered, owner, table, unknown)

/// The keyset form of a forget's selector.
struct Chunk {
  sql::Statement statement;
  std::string index;

  bool operator==(const Chunk&) const = default;
};

/// Two columns of a selector's table.
struct Digest {
  std::string value;
  std::string digest;

  bool operator==(const Digest&) const = default;
};

struct Selector {
  std::string name;
  sql::Statement statement;
  std::string index;  ///< An SQL name, as written. It may be empty under `plan: any`.
  std::vector<std::string> range;
  std::vector<Parameter> params;
  std::vector<sql::Values> samples;
  Overflow overflow = Overflow::refuse;
  std::optional<std::string> hide;
  Limits limits;
  std::optional<Chunk> chunk;
  std::optional<Digest> digest;
  PlanRule plan = PlanRule::exact;
  std::optional<Growth> growth;
  std::vector<FixedValue> values;  ///< They are not among `params`.
  bool prepared = true;            ///< Otherwise the application never prepares it, so no generic plan counts.

  [[nodiscard]] bool takes_any_plan() const { return plan == PlanRule::any; }

  /// Whether every table that it reads has its rows locked, or joined for a write. No index alone can then serve it, so
  /// none may serve a probe.
  [[nodiscard]] bool must_visit_rows() const {
    return takes_any_plan() &&
           (statement.writes_from_one_join ||
            (statement.locks_rows && (statement.blocks.size() == 1 || statement.sources.size() == 1)));
  }

  /// Whether a row gives every parameter, so that ranges can be found.
  [[nodiscard]] bool names_owners() const {
    return params.size() == arity() && std::ranges::all_of(params, [](auto& each) { return each.from.has_value(); });
  }

  /// Whether $`number` is one of the values that name a range.
  [[nodiscard]] bool is_range_parameter(std::size_t number) const {
    return !std::ranges::contains(values, number, &FixedValue::number) &&
           (takes_any_plan() || !statement.limit_parameters.contains(number));
  }

  /// How many values name a range. `params` may go on past the statement's own, for use in settings.
  [[nodiscard]] std::size_t arity() const { return params.empty() ? placeholders() : params.size(); }

  /// The statement's parameters, less those with a `value`; and under `plan: exact`, less those of `LIMIT $n`.
  [[nodiscard]] std::size_t placeholders() const {
    return statement.parameter_count - values.size() - (takes_any_plan() ? 0 : statement.limit_parameters.size());
  }

  /// $1, $2, ... for one range. Under `plan: exact`, each `LIMIT $n` is bound to rows + 1.
  [[nodiscard]] sql::Values bind(const sql::Values& range_params) const;

  /// `settings`, with each value that names a parameter replaced by this range's.
  [[nodiscard]] Settings resolve(Settings settings, const sql::Values& range_params) const;

  /// The same under `plan: any`, with rows + 1 as the value of each `LIMIT $n`.
  [[nodiscard]] Selector under_any_plan() const;
  bool operator==(const Selector&) const = default;
};

/// A read or a forget: selectors that run together, on the same parameters.
struct Operation {
  std::string name;
  std::vector<std::size_t> selectors;  ///< Positions in Contract::selectors.

  bool operator==(const Operation&) const = default;
};

/// A finding that is known, and is to leave the status alone.
struct Acceptance {
  std::string cause;
  std::optional<std::string> selector;
  std::optional<sql::Values> params;
  std::string reason;
  std::optional<std::string> until;  ///< Its last day, in UTC, as YYYY-MM-DD.
  bool operator==(const Acceptance&) const = default;
};

struct Contract {
  std::string name;
  Limits limits;
  std::optional<std::string> role;
  Settings settings;
  std::vector<Selector> selectors;
  std::vector<Operation> reads;
  std::vector<Operation> forgets;
  std::vector<std::string> also_maintain;
  std::vector<Acceptance> accepted;
  Hiding hiding;  ///< The command's or the target's, and not the file's.

  bool operator==(const Contract&) const = default;
};

template <class Item>
std::vector<std::string> names_of(const std::vector<Item>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

}  // namespace scanbound
