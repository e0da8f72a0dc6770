#pragma once

#include "collect/best_plan.hpp"
#include "sql/script.hpp"

namespace scanbound::draft {

/// A value that neither a row nor the sample gave.
struct Assumption {
  std::size_t number = 0;  ///< Of its parameter.
  std::string text;        ///< `$2 is 'open'`
};

/// The sample's values, by parameter.
using Given = std::map<std::size_t, sql::Value>;

struct AnyOptions {
  std::int64_t rows = Limits{}.rows;  ///< For a statement with no LIMIT.
  /// The rows that a recorded call returns on average. A LIMIT with no sample is at least that; without it, `rows`.
  std::optional<std::int64_t> recorded_rows;
  bool rows_show_limit = false;  ///< The record suggests that every call returned just so many.
  /// For a real call: an inner LIMIT, or a long list, may not lift the budget above so many buffers for each row that
  /// is returned.
  std::optional<std::int64_t> most_buffers_for_a_row;
  bool may_read_rows = true;       ///< To find a value that nothing else gives.
  bool may_vary_settings = false;  ///< It will be in a contract that has its `owner_settings`.
};

/// A statement as the application sends it, with its best plan. Every draft begins with this, whichever rule it is for.
/// Nothing is run. It throws Error, SyntaxError, and std::invalid_argument with a hint.
struct Planned {
  enum class Tests : std::uint8_t { equalities, bounds_too };

  /// The constants that name an owner become parameters.
  Planned(const collect::Application& application, collect::SchemaReader& schemas, const sql::ScriptEntry& entry,
          const AnyOptions& chosen);

  /// Plans this text in place of the statement's own.
  void restate(const std::string& text);

  /// Makes a parameter of each constant that is compared with such a key: `org = 42` becomes `org = $1`, and 42 is
  /// given for it.
  void lift_constants(const std::function<bool(const sql::Expression& key)>& is_wanted, Tests tests);

  collect::Application app;
  collect::SchemaReader& reader;
  AnyOptions options;
  std::optional<std::string> name;
  std::vector<std::string> names;  ///< The placeholders' own, from $1 on.
  Given given;
  Given lifted;                 ///< Those of them that were constants.
  bool has_parameters = false;  ///< As it was written, and beside those of its LIMITs.
  Selector selector;            ///< Under `plan: any`, with a `value` only for each LIMIT and OFFSET.
  std::vector<Assumption> assumptions;
  BestPlan best;
};

}  // namespace scanbound::draft
