#include "sql/script.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string.hpp>
#include <nlohmann/json.hpp>
#include <ranges>

#include "sql/token.hpp"

namespace scanbound::sql {
namespace {

Value sample_value(const nlohmann::json& item) {
  if (item.is_null()) return std::nullopt;
  return item.is_string() ? item.get<std::string>() : item.dump();
}

Values read_sample(const std::string& text, std::size_t offset) {
  constexpr int deepest = 32;
  bool too_deep = false;
  const auto list =
      nlohmann::json::parse(text, [&](int depth, auto, auto&) { return !(too_deep |= depth > deepest); }, false);
  if (!list.is_array() || too_deep || text.contains("\\u0000"))
    throw SyntaxError("the sample is not a JSON list", offset,
                      R"(write a value for each parameter: -- sample: [7, "open", 50])");
  Values values;
  for (const auto& item : list) {
    values.push_back(item.is_array()
                         ? array_text(item | std::views::transform(sample_value) | std::ranges::to<Values>())
                         : sample_value(item));
  }
  return values;
}

struct Note {
  std::string key;
  std::string value;
  std::size_t offset = 0;
};

// Those between two tokens.
std::vector<Note> notes_in(std::string_view text, std::size_t begin, std::size_t end) {
  std::vector<Note> notes;
  const auto gap = text.substr(begin, end - begin);
  for (auto at = gap.find("--"); at != std::string_view::npos; at = gap.find("--", gap.find('\n', at))) {
    const std::string line(gap.substr(at + 2, gap.find('\n', at) - at - 2));
    const auto colon = line.find(':');
    if (colon == std::string::npos) continue;
    const auto& plain = std::locale::classic();
    notes.push_back({boost::to_lower_copy(boost::trim_copy(line.substr(0, colon), plain), plain),
                     boost::trim_copy(line.substr(colon + 1), plain), begin + at});
  }
  return notes;
}

void take_note(const Note& note, ScriptEntry& entry) {
  if (note.key == "name") entry.name = note.value.substr(0, note.value.find(" :"));  // sqlc adds :one or :many.
  if (note.key == "sample") entry.sample = read_sample(note.value, note.offset);
  if (note.key == "growth") entry.growth = note.value;
}

}  // namespace

std::vector<ScriptEntry> read_script(std::string_view text) {
  std::vector<ScriptEntry> entries;
  bool open = false;
  std::size_t last_end = 0;
  for_each_token(text, [&](const Token& token) {
    const auto notes = notes_in(text, last_end, token.begin);
    if (std::ranges::contains(notes, "name", &Note::key)) open = false;
    if (!open && !token.is(";")) entries.push_back({.offset = token.begin});
    if (open || !token.is(";")) {
      for (const auto& note : notes) take_note(note, entries.back());
    }
    open = !token.is(";");
    if (open)
      entries.back().text +=
          text.substr(std::max(last_end, entries.back().offset), token.end - std::max(last_end, entries.back().offset));
    last_end = token.end;
    if (entries.size() > max_script_statements)
      throw SyntaxError(fmt::format("the file has more than the limit of {} statements", max_script_statements),
                        token.begin, "list each statement once, with placeholders for its values");
    if (open && entries.back().text.size() > max_statement_bytes)
      throw SyntaxError("this statement is longer than the limit of 1 MiB", entries.back().offset,
                        "end each statement with a semicolon");
  });
  if (!entries.empty()) {
    for (const auto& note : notes_in(text, last_end, text.size())) {
      if (note.key != "name" || !entries.back().name) take_note(note, entries.back());
    }
  }
  return entries;
}

}  // namespace scanbound::sql
