// Whatever this gets wrong, the server refuses: the result is run as a subquery, in which no write may stand, and in a
// read-only transaction.

#include "sql/reading_part.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "sql/syntax_error.hpp"

namespace scanbound::sql {
namespace {

bool is_limited(const Query& query) { return query.verb == Verb::select && query.limit; }

// The planner would leave out a join or a subquery that only gives such a column.
void add_joined_columns(const Query& write, const Expression& value, std::vector<std::string>& outputs) {
  value.for_each([&](const Expression& part) {
    if (part.form == Form::column && !part.qualifier.empty() &&
        std::ranges::contains(write.from, part.qualifier, &Relation::alias))
      outputs.push_back(part.text());
  });
}

class WriteReader {
 public:
  WriteReader(const Query& main, std::string_view text, const std::function<WriteDetails(const Query&)>& details_of)
      : main_(main), text_(text), details_of_(details_of) {}

  ReadingPart run() {
    for (const auto& common : main_.with) {
      const auto& body = *common.query;
      if (is_limited(body)) take_limited(body);
      look_for_limit(body);
      if (!body.writes()) {
        definitions_.push_back(fmt::format("{} ({}\n)", common.head.of(text_), body.span.of(text_)));
        continue;
      }
      define_counted(common.name.of(text_), common.name_and_columns.of(text_), as_select(body, true, true));
    }
    look_for_limit(main_);
    if (counts_.empty()) return {after_definitions(as_select(main_, false, false)), limited_};
    define_counted("scanbound_main", "scanbound_main",
                   main_.writes() ? as_select(main_, false, true) : main_.body.of(text_));
    return {after_definitions(fmt::format("SELECT {}", fmt::join(counts_, ", "))), limited_};
  }

 private:
  [[nodiscard]] WriteDetails details_of(const Query& write) const {
    return details_of_ ? details_of_(write) : WriteDetails();
  }

  // A write runs to its end whether or not its rows are read, and a SELECT does not.
  void define_counted(const std::string& name, const std::string& head, const std::string& select) {
    definitions_.push_back(fmt::format("{} AS MATERIALIZED ({}\n)", head, select));
    counts_.push_back(fmt::format("(SELECT pg_catalog.count(*) FROM {})", name));
  }

  [[nodiscard]] std::string after_definitions(const std::string& select) const {
    if (definitions_.empty()) return select;
    return fmt::format("WITH {}{}\n{}", main_.recursive ? "RECURSIVE " : "", fmt::join(definitions_, ",\n"),
                       parse_query(select).with.empty() ? select : fmt::format("SELECT * FROM ({}\n) AS part", select));
  }

  void take_limited(const Query& query) {
    if (!limited_ && !main_.recursive) limited_ = after_definitions(query.span.of(text_));
  }

  void look_for_limit(const Query& write) {
    if (write.verb != Verb::update && write.verb != Verb::erase) return;
    for (const auto& relation : write.from) {
      if (relation.query && is_limited(*relation.query)) take_limited(*relation.query);
    }
    write.where.for_each([&](const Expression& part) {
      const auto* inner = (part.is("in") || part.is("=")) ? part.operands.back().query.get() : nullptr;
      if (inner != nullptr && part.operands.back().name != "exists" && is_limited(*inner)) take_limited(*inner);
    });
  }

  // A write's subqueries are run for each row too. One that may give several rows or columns is gathered
  // into an array.
  void add_subqueries(const Expression& value, bool gives_many, std::vector<std::string>& outputs) const {
    if (value.query) {
      const auto inner = value.query->span.of(text_);
      outputs.push_back(value.name == "exists" ? fmt::format("EXISTS ({}\n)", inner)
                        : gives_many || value.name == "array"
                            ? fmt::format("ARRAY(SELECT each_row FROM ({}\n) AS each_row)", inner)
                            : fmt::format("({}\n)", inner));
    }
    const bool takes_many = value.is("in") || value.is("not in") || value.quantifier != Expression::Quantifier::none;
    for (const auto& operand : value.operands) add_subqueries(operand, takes_many, outputs);
  }

  [[nodiscard]] std::string insert_as_select(const Query& write, const std::string& returned,
                                             bool beside_others) const {
    const auto* rows = write.branches.empty() ? nullptr : &write.branches.front();
    const bool has_query = rows != nullptr && rows->verb != Verb::values;
    std::vector<std::string> outputs;
    if (rows != nullptr && !has_query)
      rows->for_each_clause([&](const Expression& row) { add_subqueries(row, false, outputs); });
    if (!has_query && outputs.empty() && !beside_others)
      throw SyntaxError("this INSERT reads nothing, so there is nothing to judge", write.body.begin,
                        "give a SELECT, an UPDATE or a DELETE");
    auto source = has_query ? rows->span.of(text_) : fmt::format("SELECT {}", fmt::join(outputs, ", "));
    if (returned.empty()) return source;
    return fmt::format(
        "SELECT {}\nFROM (SELECT pg_catalog.num_nulls(source.*) FROM ({}\n) AS source\n) AS source (scanbound_source) "
        "LEFT JOIN {} ON false ORDER BY scanbound_source",
        returned, source, write.target->span.of(text_));
  }

  // The FROM and the WHERE that find the rows of an UPDATE, a DELETE or a MERGE.
  [[nodiscard]] std::string rows_of(const Query& write) const {
    if (write.is_at_cursor)
      throw SyntaxError("WHERE CURRENT OF cannot be judged", write.where.span.begin, "give the cursor's SELECT");
    const auto target = write.target->span.of(text_);
    const auto others = write.from_span.of(text_);
    if (write.verb == Verb::merge)
      return fmt::format("FROM {}\n{} {} ON {}", others,
                         write.reads_all_of_target ? "FULL JOIN"
                         : write.inserts           ? "LEFT JOIN"
                                                   : "JOIN",
                         target, write.where.enclosed_text());
    return fmt::format("FROM {}{}{}\n{}{}", target, others.empty() ? "" : ", ", others,
                       write.where.empty() ? "" : "WHERE ", write.where.enclosed_text());
  }

  [[nodiscard]] std::string as_select(const Query& write, bool returns, bool beside_others) const {
    if (write.target->name.empty())
      throw SyntaxError("the table that this writes to cannot be told", write.body.begin, "try the statement in psql");
    // To pass over a part of its WHERE would be to judge another statement.
    if (!write.unread.empty() && !write.is_at_cursor)
      throw SyntaxError(
          fmt::format("this write cannot be judged, since its {} was not understood", write.unread.front().of(text_)),
          write.unread.front().begin, "give the SELECT of the rows that it changes");
    const auto returned = returns ? write.returning.of(text_) : "";
    if (write.verb == Verb::insert) return insert_as_select(write, returned, beside_others);
    const auto details = details_of(write);
    // A write visits each row in the table, so an index alone must not do.
    std::vector work{write.target->alias_span.of(text_) + (details.is_view ? ".*" : ".ctid")};
    const auto add = [&](const Expression& value, bool gives_many) {
      add_subqueries(value, gives_many, work);
      add_joined_columns(write, value, work);
    };
    for (const auto& [columns, value] : write.assignments) add(value, columns.size() > 1 && value.query);
    for (const auto& clause : write.others) add(clause, false);
    for (const auto& output : write.outputs) {
      if (returned.empty()) add(output.value, false);
    }
    std::ranges::copy(details.lookups, std::back_inserter(work));
    if (returned.empty()) return fmt::format("SELECT {} {}", fmt::join(work, ", "), rows_of(write));
    // Its outputs must be those of its RETURNING, so the rest is worked out for a sort.
    return fmt::format("SELECT {} {}\nORDER BY pg_catalog.num_nulls({})", returned, rows_of(write),
                       fmt::join(work, "), pg_catalog.num_nulls("));
  }

  const Query& main_;
  std::string_view text_;
  const std::function<WriteDetails(const Query&)>& details_of_;
  std::vector<std::string> definitions_;
  std::vector<std::string> counts_;
  std::optional<std::string> limited_;
};

}  // namespace

std::optional<ReadingPart> reading_part(const Query& query, std::string_view text,
                                        const std::function<WriteDetails(const Query&)>& details_of) {
  const bool writes =
      query.writes() || std::ranges::any_of(query.with, [](auto& common) { return common.query->writes(); });
  return writes ? std::optional(WriteReader(query, text, details_of).run()) : std::nullopt;
}

}  // namespace scanbound::sql
