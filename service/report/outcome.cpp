#include "report/outcome.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/serializer.hpp>
#include <boost/json/value_from.hpp>

#include "report/finding_text.hpp"

namespace scanbound {
namespace {

// Boost.JSON rather than the reports' library: an answer's rows must cost less to write than to fetch.
namespace json = boost::json;

struct Document {
  Result result;
  json::object fields;

  Document(Result of, json::object rest) : result(of) {
    fields["outcome"] = name_of(result);
    for (auto& field : rest) fields[field.key()] = std::move(field.value());
  }

  [[nodiscard]] Rendered text() const { return {result, json::serialize(fields) + "\n"}; }
};

json::object counts_json(const std::vector<Count>& counts) {
  json::object object;
  for (const auto& count : counts) object[count.selector] = count.rows;
  return object;
}

// Written value by value: a tree of the rows would cost as much again.
Rendered render_answer(const Answer& answer) {
  std::string text = R"({"outcome":"answered","results":{)";
  json::serializer serializer;
  char block[4096];
  for (const auto& table : answer.tables) {
    if (&table != answer.tables.data()) text += ',';
    text += json::serialize(std::string_view(table.selector())) + R"(:{"columns":)" +
            json::serialize(json::value_from(table.columns())) + R"(,"rows":[)";
    const auto width = table.columns().size();
    for (std::size_t row = 0, rows = table.size(); row < rows; ++row) {
      text += row == 0 ? "[" : ",[";
      for (std::size_t column = 0; column < width; ++column) {
        if (column > 0) text += ',';
        const auto value = table.at(row, column);
        value ? serializer.reset(json::string_view(*value)) : serializer.reset(nullptr);
        while (!serializer.done()) text += std::string_view(serializer.read(block));
      }
      text += ']';
    }
    text += table.pages() ? R"(],"more":)" + json::serialize(json::value_from(table.more())) + "}" : "]}";
  }
  return {Result::answered, std::move(text += "}}\n")};
}

Document document(const Refusal& refusal) {
  // Refusal::Reason lists them in the same order.
  const auto result = static_cast<Result>(static_cast<int>(Result::refused_rows) + static_cast<int>(refusal.reason));
  return {result, {{"clause", json::value_from(refusal.clause)}, {"message", printable(refusal.message)}}};
}

Document document(const DryRun& dry_run) {
  Document made(Result::dry_run, {{"deleted", counts_json(dry_run.counts)}, {"lock_seconds", 0}});
  if (dry_run.more) made.fields["more"] = true;
  return made;
}

Document document(const Deleted& deleted) {
  return {Result::deleted, {{"deleted", counts_json(deleted.counts)}, {"lock_seconds", deleted.lock_seconds}}};
}

Document document(const Indeterminate& unknown) {
  return {Result::indeterminate,
          {{"clause", "D6"},
           {"message", printable(unknown.message)},
           {"hint", unknown.hint},
           {"transaction_id", unknown.transaction_id},
           {"locks_released", unknown.locks_released}}};
}

Document document(const Erased& erased) {
  json::array steps;
  for (const auto& step : erased.maintenance)
    steps.push_back({{"action", step.action}, {"object", step.object}, {"sql", step.sql}});
  return {Result::deleted,
          {{"message", "the range is empty, and now needs VACUUM and a rebuild of its range and keyset indexes"},
           {"recommendations", std::move(steps)}}};
}

Document document_of(const auto& outcome) {
  return std::visit([](const auto& alternative) { return document(alternative); }, outcome);
}

Rendered with_progress(Document made, const Progress& progress) {
  made.fields["deleted"] = counts_json(progress.counts);
  made.fields["lock_seconds"] = progress.longest_lock_seconds;
  made.fields["chunks"] = progress.chunks;
  return made.text();
}

}  // namespace

Rendered render(const ReadOutcome& outcome) {
  const auto* answer = std::get_if<Answer>(&outcome);
  return answer != nullptr ? render_answer(*answer) : document(std::get<Refusal>(outcome)).text();
}

Rendered render(const CountOutcome& outcome) { return document_of(outcome).text(); }
Rendered render(const ForgetOutcome& outcome) { return document_of(outcome).text(); }
Rendered render(const ChunkedOutcome& outcome) { return with_progress(document_of(outcome.end), outcome.progress); }

Rendered render(const DatabaseError& error, const Progress* progress) {
  const Document made(Result::error,
                      {{"message", printable(error.what())},
                       {"sqlstate", error.sqlstate.empty() ? json::value() : json::value(error.sqlstate)}});
  return progress != nullptr ? with_progress(made, *progress) : made.text();
}

}  // namespace scanbound
