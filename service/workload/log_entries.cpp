#include "workload/log_entries.hpp"

#include <unistd.h>
#include <zlib.h>
#include <algorithm>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "contract/text_file.hpp"

namespace scanbound::workload {
namespace {

constexpr const char* too_long = "longer than the limit of 1 MiB";
constexpr std::string_view log_digits = "0123456789";

std::string_view up_to(std::string_view text, std::string_view ends) {
  return text.substr(0, text.find_first_of(ends));
}

// log_line_prefix is free text. These are the forms in which it usually has the pid, the role and the database.
void read_prefix(std::string_view prefix, LogEntry& entry) {
  constexpr std::string_view ends = " ,:[]()@\t";
  for (auto open = prefix.find('['); open != std::string_view::npos && entry.session.empty();
       open = prefix.find('[', open + 1)) {
    if (const auto pid = up_to(prefix.substr(open + 1), "]-");
        pid.find_first_not_of(log_digits) == std::string_view::npos)
      entry.session = pid;
  }
  const auto value_after = [&](std::string_view label) {
    const auto at = prefix.find(label);
    return at == std::string_view::npos ? std::string_view() : up_to(prefix.substr(at + label.size()), ends);
  };
  entry.role = value_after("user=");
  entry.database = value_after("db=");
  const auto at = prefix.find('@');
  if (at == std::string_view::npos || at == 0 || !entry.role.empty() || !entry.database.empty()) return;
  const auto before = prefix.substr(0, at);
  entry.role = before.substr(before.find_last_of(ends) + 1);
  entry.database = value_after("@");
}

// As in `2026-03-01 14:05:09.120 UTC,"app",...`.
bool starts_csv(std::string_view line) {
  constexpr std::size_t after_time = 24;
  if (line.size() < 40 || line[4] != '-' || line[10] != ' ' || line[19] != '.') return false;
  const auto comma = line.find_first_of(", ", after_time);
  return comma != std::string_view::npos && comma + 1 < line.size() && line[comma] == ',' &&
         (line[comma + 1] == '"' || line[comma + 1] == ',');
}

std::vector<std::string> csv_fields(std::string_view record) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t at = 0; at < record.size();) {
    const auto end = std::min(record.size(), quoted ? record.find('"', at) : record.find_first_of("\",", at));
    fields.back().append(record, at, end - at);
    if (end < record.size() && record[end] == ',') fields.emplace_back();
    if (end < record.size() && record[end] == '"') {
      if (!quoted && end > 0 && record[end - 1] == '"') fields.back() += '"';
      quoted = !quoted;
    }
    at = end + 1;
  }
  return fields;
}

/// Joins lines into entries. Each line shows its own format, so files that were put together are read too.
class EntryReader {
 public:
  EntryReader(const std::function<void(const LogEntry&)>& take, Unread& unread) : take_(take), unread_(unread) {}

  void add_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);
    // A record that was cut off ends where the next begins.
    if (starts_csv(line) && !std::exchange(csv_, {}).empty()) ++unread_["cut off"];
    if (!csv_.empty() || starts_csv(line)) return add_csv(line);
    line.starts_with('{') ? add_json(line) : add_text(line);
  }

  /// In place of a line that is too long.
  void lose_line(bool continues) {
    ++unread_[too_long];
    if (continues && last_ != nullptr) last_->severity.clear();
    csv_.clear();
    part_ = nullptr;
  }

  /// In place of a last line that has no end. JSON and CSV show by themselves whether they are whole.
  void cut_line(std::string_view line) {
    if (line.starts_with('{') || !csv_.empty() || starts_csv(line)) return add_line(line);
    ++unread_["cut off"];
    if (line.starts_with('\t') && last_ != nullptr) last_->severity.clear();
  }

  void finish() {
    if (!csv_.empty()) ++unread_["cut off"];
    flush();
  }

 private:
  void flush() {
    for (const auto& [session, entry] : pending_) take_(entry);
    pending_.clear();
    last_ = nullptr;
    part_ = nullptr;
  }

  void add_csv(std::string_view line) {
    csv_is_open_ = (!csv_.empty() && csv_is_open_) != (std::ranges::count(line, '"') % 2 == 1);
    csv_.append(csv_.empty() ? "" : "\n").append(line);
    if (csv_.size() > max_log_entry_bytes) return lose_line(false);
    if (csv_is_open_) return;
    auto fields = csv_fields(std::exchange(csv_, {}));
    if (fields.size() < 20) return void(++unread_["cut off"]);
    take_({std::move(fields[3]), std::move(fields[1]), std::move(fields[2]), std::move(fields[11]),
           std::move(fields[13]), std::move(fields[14]), std::move(fields[18]), std::move(fields[19])});
  }

  void add_json(std::string_view line) {
    constexpr int deepest = 16;
    const auto whole =
        nlohmann::json::parse(line, [](int depth, auto /*event*/, auto& /*parsed*/) { return depth < deepest; }, false);
    if (!whole.is_object()) return void(++unread_["not JSON, though it begins so"]);
    const auto& object = whole.contains("record") && whole["record"].is_object() ? whole["record"] : whole;
    const auto text = [&](const char* key, const char* other_key) -> std::string {
      const auto value = object.find(object.contains(key) ? key : other_key);
      return value == object.end() || value->is_structured() ? ""
             : value->is_string()                            ? value->get<std::string>()
                                                             : value->dump();
    };
    if (const auto payload = text("textPayload", ""); !payload.empty()) {
      // Cloud SQL has a whole message in one line, or each of its lines in one.
      const auto first = up_to(payload, "\n");
      add_text(first);
      if (part_ != nullptr) part_->append(payload, first.size());
      return;
    }
    take_({text("pid", "process_id"), text("user", "user_name"), text("dbname", "database_name"),
           text("error_severity", ""), text("message", ""), text("detail", ""), text("context", ""),
           text("statement", "query")});
  }

  void add_text(std::string_view line) {
    if (line.starts_with('\t')) {
      if (part_ == nullptr) return;
      if (part_->size() + line.size() > max_log_entry_bytes) return lose_line(true);
      (*part_ += '\n') += line.substr(1);
      return;
    }
    part_ = nullptr;
    auto end = line.find(":  ");
    while (end != std::string_view::npos && (end == 0 || line[end - 1] < 'A' || line[end - 1] > 'Z'))
      end = line.find(":  ", end + 1);
    if (end == std::string_view::npos)
      return void(unread_["no message of PostgreSQL's, in English"] += line.empty() ? 0 : 1);
    const auto begin = line.find_last_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", end - 1) + 1;
    const auto label = line.substr(begin, end - begin);
    LogEntry entry{.severity = std::string(label)};
    read_prefix(line.substr(0, begin), entry);
    const auto known = pending_.find(entry.session);
    if (label == "DETAIL" || label == "CONTEXT" || label == "STATEMENT" || label == "HINT" || label == "QUERY" ||
        label == "LOCATION") {
      if (known == pending_.end()) return;
      last_ = &known->second;
      part_ = label == "DETAIL"      ? &last_->detail
              : label == "CONTEXT"   ? &last_->context
              : label == "STATEMENT" ? &last_->statement
                                     : nullptr;
    } else {
      begin_entry(std::move(entry));
    }
    if (part_ != nullptr) *part_ = line.substr(end + 3);
  }

  // The lines of different backends interleave, so an entry is whole only once its backend begins the next.
  void begin_entry(LogEntry entry) {
    constexpr std::size_t most_pending = 32;
    if (const auto known = pending_.find(entry.session); known != pending_.end()) {
      take_(known->second);
    } else if (pending_.size() == most_pending) {
      const auto oldest = std::ranges::min_element(order_, {}, [](auto& each) { return each.second; });
      take_(pending_.extract(oldest->first).mapped());
      order_.erase(oldest);
    }
    order_[entry.session] = ++entries_;
    last_ = &pending_[entry.session];
    *last_ = std::move(entry);
    part_ = &last_->message;
  }

  const std::function<void(const LogEntry&)>& take_;
  Unread& unread_;
  std::map<std::string, LogEntry> pending_;  // By session.
  std::map<std::string, std::int64_t> order_;
  std::int64_t entries_ = 0;
  LogEntry* last_ = nullptr;
  std::string* part_ = nullptr;  // Where a line that begins with a tab goes on.
  std::string csv_;
  bool csv_is_open_ = false;
};

}  // namespace

void read_log(const std::filesystem::path& file, const std::function<void(const LogEntry&)>& take, Unread& unread,
              std::int64_t from_byte) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(
      file == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(file.c_str(), "rb"), gzclose);
  if (!stream) throw FileError(file, 0, std::string("cannot read it: ") + std::strerror(errno));
  if (from_byte > 0 && gzdirect(stream.get()) != 0) gzseek(stream.get(), from_byte, SEEK_SET);
  EntryReader reader(take, unread);
  std::string buffer(2 * max_log_entry_bytes, '\0');
  std::size_t held = 0;
  bool skips = gztell(stream.get()) > 0;  // The rest of a line that is too long.
  for (int read = 1; read > 0;) {
    read = gzread(stream.get(), &buffer[held], static_cast<unsigned>(buffer.size() - held));
    int code = Z_OK;
    const char* error = gzerror(stream.get(), &code);
    if (read < 0)
      throw FileError(file, 0, std::string("cannot read it: ") + (code == Z_ERRNO ? std::strerror(errno) : error));
    std::string_view rest(buffer.data(), held + static_cast<std::size_t>(read));
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      if (!std::exchange(skips, false))
        end > max_log_entry_bytes ? reader.lose_line(rest.starts_with('\t')) : reader.add_line(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    // A last line with no end may lack a part of its statement.
    if (!skips && (rest.size() > max_log_entry_bytes || (read == 0 && !rest.empty())))
      read == 0 ? reader.cut_line(rest) : reader.lose_line(rest.starts_with('\t'));
    skips |= rest.size() > max_log_entry_bytes;
    held = skips ? 0 : rest.size();
    std::memmove(buffer.data(), rest.data(), held);
  }
  reader.finish();
}

}  // namespace scanbound::workload
