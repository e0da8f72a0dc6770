#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>
#include <boost/algorithm/string/trim_all.hpp>
#include <set>

#include "audit/record_check.hpp"
#include "audit/render.hpp"
#include "audit/witness.hpp"
#include "audit/wording.hpp"
#include "report/finding_text.hpp"
#include "report/page.hpp"

namespace scanbound::audit {
namespace {

// What the short report has room for.
constexpr std::size_t rows_shown = 10;
constexpr std::size_t causes_shown = 3;
constexpr std::size_t indexes_shown = 8;
constexpr std::size_t doubts_shown = 4;
constexpr std::size_t longest_witness_shown = 600;
constexpr std::size_t longest_line = 230;

std::string shortened(const std::string& text, std::size_t width) {
  const auto shown = fmt::format("{:.{}}", text, width);
  return shown == text ? text : shown + "...";
}

// An ORM lists every column, which would leave no room for the WHERE.
std::string with_few_outputs(const std::string& statement) try {
  constexpr std::size_t longest_list = 60;
  std::vector<sql::Edit> edits;
  sql::parse_query(statement).for_each_query([&](const sql::Query& query) {
    if (query.outputs.size() < 2 || query.from_span.empty() || query.writes()) return;
    const sql::Span later{query.outputs[1].value.enclosed.begin, query.from_span.begin};
    if (later.end > later.begin + longest_list) edits.push_back({later, "... FROM "});
  });
  return sql::edited(statement, std::move(edits));
} catch (const sql::SyntaxError&) {
  return statement;
}

/// Statements that are told of together. The first is the most harmful.
using Bunch = std::vector<const Entry*>;

std::vector<Bunch> bunches_of(const Audit& audit,
                              const std::function<std::optional<std::string>(const Entry&)>& key_of) {
  std::vector<Bunch> bunches;
  std::map<std::string, std::size_t> places;
  for (const auto& entry : audit.entries) {
    const auto key = key_of(entry);
    if (!key) continue;
    const auto [place, fresh] = places.try_emplace(*key, bunches.size());
    if (fresh) bunches.emplace_back();
    bunches[place->second].push_back(&entry);
  }
  return bunches;
}

class AuditPage {
 public:
  AuditPage(const Audit& audit, bool colour, bool verbose) : audit_(audit), verbose_(verbose), page_(colour) {}

  std::string write() {
    page_.line(printable(verdict_line(audit_)));
    page_.line(printable(setting_line(audit_)));
    write_ranking();
    verbose_ ? write_every_statement() : write_first_steps();
    write_indexes();
    write_doubts();
    page_.line("");
    if (const auto counted = counted_line(audit_); !counted.empty()) page_.line(counted);
    page_.line(load_line(audit_));
    if (!verbose_ && !audit_.entries.empty())
      page_.line("--verbose has every statement, with its plan and its witness.");
    page_.line("Status: " + page_.paint(name_of(audit_.status), colours[static_cast<int>(audit_.status)]));
    return page_.take();
  }

 private:
  void line(const std::string& text) {
    page_.line(verbose_ ? printable(text) : shortened(printable(text), longest_line));
  }

  void field(const char* label, const std::string& text) {
    if (!text.empty()) line(fmt::format("  {:<9}{}", label, text));
  }

  // It is not indented, since that would change a string that has several lines.
  void paste(const std::string& sql) {
    for (const auto& each : sql_lines(sql)) page_.line(each);
  }

  [[nodiscard]] std::vector<Cell> row_for(const Bunch& variants, bool has_record) const {
    constexpr std::size_t widest_name = 44;
    constexpr std::size_t widest_owner = 32;
    const auto& entry = *variants.front();
    const auto or_dash = [](const std::string& text) { return Cell{text.empty() ? "-" : text}; };
    const auto fitted = [&](const std::string& text, std::size_t width) {
      return verbose_ ? printable(text) : shortened(printable(text), width);
    };
    std::vector<Cell> row{
        {variants.size() > 1 ? fmt::format("{} ({} variants)", fitted(entry.group, widest_name - 12), variants.size())
                             : fitted(entry.name, widest_name)},
        {status_text(entry), colours[static_cast<int>(entry.status)]}};
    if (has_record) {
      workload::Usage sum;
      double share = 0;
      for (const auto* each : variants) {
        sum.calls += each->total->calls;
        sum.seconds += each->total->seconds;
        share += each->share;
      }
      row.insert(row.end(), {{count_text(sum.calls)}, {seconds_text(sum.seconds)}, {share_text(share)}});
    } else {
      row.insert(row.end(), {{std::string(name_of(entry.growth))}, {figure(entry.typical_buffers)}});
    }
    const auto hurt = hurt_text(entry);
    const auto owner = entry.hurts_everyone ? "" : fitted(worst_owner(entry), widest_owner);
    row.insert(row.end(),
               {or_dash(worst_text(entry)),
                {count_text(entry.budget())},
                or_dash(owner.empty() || hurt.empty() ? owner + hurt : fmt::format("{} ({})", owner, hurt))});
    return row;
  }

  void write_ranking() {
    if (audit_.entries.empty()) return;
    const bool has_record =
        std::ranges::all_of(audit_.entries, [](const Entry& entry) { return entry.total.has_value(); });
    const bool lists_each = verbose_ || audit_.entries.size() <= rows_shown;
    const auto rows = bunches_of(audit_, [&](const Entry& entry) {
      return lists_each ? entry.contract_name
                        : fmt::format("{} {}", entry.hurts() ? "hurts" : status_text(entry), entry.group);
    });
    Grid ranking{has_record
                     ? std::vector<Cell>{{"STATEMENT"},
                                         {"STATUS"},
                                         {"CALLS"},
                                         {"TIME"},
                                         {"SHARE"},
                                         {"WORST"},
                                         {"BUDGET"},
                                         {"WORST FOR"}}
                     : std::vector<Cell>{
                           {"STATEMENT"}, {"STATUS"}, {"GROWTH"}, {"TYPICAL"}, {"WORST"}, {"BUDGET"}, {"WORST FOR"}}};
    std::size_t listed = 0;
    for (const auto& variants : rows | std::views::take(verbose_ ? rows.size() : rows_shown)) {
      ranking.push_back(row_for(variants, has_record));
      listed += variants.size();
    }
    page_.table(ranking);
    const auto rest = std::ssize(audit_.entries) - static_cast<std::int64_t>(listed);
    page_.line(fmt::format("{}Costs are in buffers: the pages that one call visits.{}",
                           rest > 0 ? fmt::format("And {} more. ", count_text(rest)) : "",
                           has_record ? " SHARE is of all that the record counts." : ""));
  }

  void write_finding(const Entry& entry) {
    const auto hurt = hurt_text(entry);
    if (entry.hurts() && hurt.empty()) field("WHO:", worst_owner(entry));
    if (!hurt.empty())
      field("WHO:", entry.hurts_everyone ? hurt : fmt::format("{}; the worst is {}", hurt, worst_owner(entry)));
    field("WHY:", entry.heavy ? entry.notes.back() + ", since " + entry.reason : entry.reason);
    if (!entry.fix) return;
    field("FIX:", fix_text(*entry.fix));
    for (const auto& sql : {entry.fix->rewrite, entry.fix->sql}) {
      if (sql)
        verbose_ || sql->size() <= longest_witness_shown ? paste(*sql)
                                                         : field("", "--verbose has the SQL, which is long.");
    }
  }

  void write_witness(const Entry& entry) {
    if (!entry.witness) return;
    const auto script = witness_script(*entry.witness);
    const bool fits = verbose_ || (script.size() <= longest_witness_shown && std::ranges::count(script, '\n') < 8);
    field("SEE IT:", fits ? "paste this into psql" : "--verbose has a read to paste into psql");
    if (fits) paste(script);
  }

  void write_first_steps() {
    const auto causes = bunches_of(audit_, [](const Entry& entry) -> std::optional<std::string> {
      if (!entry.hurts() && !entry.heavy) return std::nullopt;
      return entry.fix && entry.fix->sql ? *entry.fix->sql : entry.cause.value_or("") + entry.group;
    });
    if (!causes.empty()) page_.heading("WHAT TO DO FIRST");
    for (std::size_t number = 0; const auto& bunch : causes | std::views::take(causes_shown)) {
      const auto& entry = *bunch.front();
      line(fmt::format("{}. {}: {}{}", ++number, entry.name, entry.cause.value_or(""),
                       bunch.size() > 1 ? fmt::format(", and {} more with the same {}", bunch.size() - 1,
                                                      entry.fix && entry.fix->sql ? "cure" : "cause")
                                        : ""));
      field("SQL:", boost::trim_fill_copy(with_few_outputs(entry.sql), " ", std::locale::classic()));
      write_finding(entry);
      write_witness(entry);
    }
  }

  void write_every_statement() {
    for (const auto& entry : audit_.entries) {
      page_.heading(
          printable(fmt::format("{}: {}{}", entry.name, status_text(entry), entry.hurts() ? ", " + *entry.cause : "")));
      for (const char* label = "SQL:";
           const auto& part : sql_lines(boost::trim_copy(entry.sql, std::locale::classic())))
        page_.line(fmt::format("  {:<9}{}", std::exchange(label, ""), part));
      if (entry.recorded) field("RECORD:", fmt::format("{}, by {}", usage_text(*entry.recorded), *entry.role));
      write_finding(entry);
      for (const char* label = "PLAN:"; const auto& node : entry.hurts() ? entry.plan : std::vector<PlanLine>{})
        field(std::exchange(label, ""),
              std::string(2 * node.depth, ' ') + node.text + (node.fault.empty() ? "" : "   <-- " + node.fault));
      for (const auto* notes : {&entry.notes, &entry.not_shown}) {
        for (const auto& note : *notes) field("NOTE:", note);
      }
      for (const char* label = "PROOF:";
           const auto& each : entry.proof ? proof_lines(*entry.proof) : std::vector<std::string>{})
        field(std::exchange(label, ""), each);
      field("ASSUMED:", fmt::format("{}", fmt::join(entry.assumed, "; ")));
      write_witness(entry);
    }
  }

  void write_indexes() {
    const auto& indexes = audit_.indexes;
    if (!indexes.empty()) page_.heading("INDEXES TO BUILD");
    for (const auto& index : indexes | std::views::take(verbose_ ? indexes.size() : indexes_shown))
      page_.line(printable(fmt::format("{} -- {}", index.sql, index_text(index, verbose_))));
    if (!verbose_ && indexes.size() > indexes_shown)
      page_.line(fmt::format("And {} more.", indexes.size() - indexes_shown));
    if (const auto left = uncured_line(audit_); !indexes.empty() && !left.empty()) page_.line(left);
    if (!verbose_ || audit_.redundant_indexes.empty()) return;
    page_.heading("INDEXES THAT OTHERS CAN REPLACE");
    for (const auto& [name, reason] : audit_.redundant_indexes) line(fmt::format("{}: {}", name, reason));
  }

  // Where only a few statements are in doubt, each is named.
  void write_doubts() {
    std::vector<std::string> lines;
    for (const auto& entry : audit_.entries) {
      if (entry.unproven) lines.push_back(fmt::format("{}: {}", entry.name, fmt::join(entry.not_shown, "; ")));
    }
    if (verbose_ || lines.size() > doubts_shown) lines = unproven_lines(audit_);
    if (!lines.empty()) page_.heading("NOT SHOWN");
    for (const auto& each : lines) line(each);
  }

  const Audit& audit_;
  bool verbose_;
  Page page_;
};

}  // namespace

std::string audit_text(const Audit& audit, bool colour, bool verbose) {
  return AuditPage(audit, colour, verbose).write();
}

}  // namespace scanbound::audit
