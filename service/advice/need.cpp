#include "advice/need.hpp"
#include <fmt/ranges.h>
#include "measure/better_index.hpp"
#include "measure/scan_growth.hpp"
#include "sql/index_condition.hpp"

namespace scanbound::advice {

namespace {

void add_once(std::vector<std::string>& keys, const std::string& key) {
  if (!std::ranges::contains(keys, key)) keys.push_back(key);
}

class NeedReader {
 public:
  NeedReader(const sql::Plan& plan, std::size_t scan, const BestPlan& best)
      : plan_(plan), at_(scan), scan_(plan.nodes[scan]), best_(best), table_(*best.schema.table_of(scan_)) {}

  Need read(bool finished) {
    need_ = {.table = &table_, .order = order_wanted(best_, scan_)};
    if (std::ranges::any_of(need_.order, [&](auto& each) { return !may_be_key(each.key); })) need_.order.clear();
    const auto* reader = index_node_of(plan_, at_);
    for (const auto& condition : sql::conjuncts(reader != nullptr ? reader->index_condition : ""))
      take(condition, true);
    for (const auto& condition : sql::conjuncts(scan_.filter)) take(condition, false);
    const auto* index = reader != nullptr ? table_.index_named(reader->index) : nullptr;
    for (const auto& condition : sql::conjuncts(index != nullptr ? index->predicate : "")) take_predicate(condition);
    // The conditions of several bitmaps are not among the keys above.
    need_.has_other_filter |= reader == nullptr && scan_.type != "Seq Scan";
    read_columns();
    read_joins();
    read_counts(finished);
    return std::move(need_);
  }

 private:
  // Under row security, the planner gives an index only conditions that can leak nothing.
  [[nodiscard]] bool may_be_key(const std::string& key) const {
    return sql::column_of(key) || (!table_.row_security && is_immutable(sql::parse_expression(key), scan_, table_));
  }

  [[nodiscard]] bool is_own(const sql::Expression& part) const {
    return part.form == sql::Form::column && (part.qualifier.empty() || sql::tables_used(part, scan_).own) &&
           (table_.columns.contains(part.name) || part.name == "*");
  }

  void add_columns(const sql::Expression& expression) {
    expression.for_each([&](const sql::Expression& part) {
      if (is_own(part)) need_.columns.insert(part.without_aliases());
    });
  }

  // `at IS NOT NULL`, beside `at < $1`.
  [[nodiscard]] bool is_implied(const sql::Expression& condition) const {
    return condition.is("is not null") && std::ranges::any_of(sql::terms_of(scan_), [&](const sql::Term& term) {
             return term.test != sql::Test::other && term.key == condition.operands.front().without_aliases();
           });
  }

  void take(const sql::Expression& condition, bool indexed) {
    const auto& tested = condition.is("not") || condition.is("is null") ? condition.operands.front() : condition;
    if (is_own(tested)) {
      // The planner takes no order from the keys after one that IS NULL, as it takes none after a list.
      add_once(condition.is("is null") ? need_.listed : need_.equal, tested.without_aliases());
      if (indexed) need_.indexed.insert(tested.without_aliases());
      return;
    }
    const auto terms = sql::terms_in(condition, scan_);
    need_.has_other_filter |= terms.empty() && !is_implied(condition);
    for (const auto& term : terms) {
      const auto key = indexable_key(term, table_);
      const bool is_usable = !term.collates && may_be_key(key) && !term.value.has([](auto& part) {
        return part.form == sql::Form::subplan && !part.name.starts_with("InitPlan");
      });
      if (is_usable && !table_.row_security && term.test == sql::Test::other) take_search(term, key);
      if (!is_usable || term.test == sql::Test::other) {
        need_.has_other_filter = true;
        continue;
      }
      if (indexed) need_.indexed.insert(key);
      if (const auto value = term.value.bare().literal(); value && term.test == sql::Test::equal)
        need_.values[key] = *value;
      add_once(term.is_bound()                             ? need_.bounded
               : term.test == sql::Test::any_of            ? need_.listed
               : sql::tables_used(term.value, scan_).other ? need_.joined
                                                           : need_.equal,
               key);
    }
  }

  // A partial index's predicate stands for a condition that the plan no longer shows.
  void take_predicate(const sql::Expression& condition) {
    add_columns(condition);
    need_.has_other_filter |=
        !condition.is("is not null") || !need_.indexed.contains(condition.operands.front().text());
  }

  void take_search(const sql::Term& term, const std::string& key) {
    constexpr std::ptrdiff_t trigram = 3;
    const auto column = table_.columns.find(sql::column_of(key).value_or(""));
    const auto type = column != table_.columns.end() ? column->second.type : "";
    const auto pattern = term.value.bare().literal().value_or("any");
    if ((term.symbol == "~~" || term.symbol == "~~*") &&
        std::ranges::count_if(pattern, [](char c) { return c != '%' && c != '_'; }) >= trigram)
      need_.searches.push_back({key, true});
    if (((term.symbol == "@>" || term.symbol == "&&" || term.symbol.starts_with('?')) &&
         (type == "jsonb" || type.ends_with("[]"))) ||
        (term.symbol == "@@" && type == "tsvector"))
      need_.searches.push_back({key, false});
  }

  // A scan under a join or an aggregate lists every column as its output, so what others take from it counts.
  void read_columns() {
    const auto* parent = scan_.parent ? &plan_.nodes[*scan_.parent] : nullptr;
    const bool lists_all = parent != nullptr && scan_.subplan.empty() && scan_.output.size() >= table_.columns.size() &&
                           (!parent->join_type.empty() || parent->type == "Aggregate" || parent->type == "Result");
    for (const auto& node : plan_.nodes) {
      const bool counts_outputs = &node == &scan_ ? !lists_all : node.relation.empty();
      for (const auto& output : counts_outputs ? node.output : std::vector<std::string>{})
        add_columns(sql::parse_expression(output));
      for (const auto& text : {node.index_condition, node.filter, node.join_filter})
        add_columns(sql::parse_expression(text));
    }
  }

  // The best plan has only nested loops, and so shows every join's condition.
  void read_joins() {
    for (const auto& node : best_.plan.nodes) {
      for (const auto& text : {node.index_condition, node.filter, node.join_filter}) {
        for (const auto& test : sql::conjuncts(text)) {
          const auto used = sql::tables_used(test, scan_);
          if (!used.own || !used.other) continue;
          add_columns(test);
          for (const auto& side : test.is("=") ? test.operands : std::vector<sql::Expression>{}) {
            if (is_own(side.bare())) add_once(need_.joinable, side.bare().without_aliases());
          }
        }
      }
    }
  }

  void read_counts(bool finished) {
    const auto& part = table_.parts.at(scan_.schema + "." + scan_.relation);
    if (!finished) {
      need_.buffers = scan_.type == "Seq Scan" ? part.pages : 0;
      std::tie(need_.rows, need_.visited) = std::pair(scan_.estimated_rows, part.live_rows);
    } else {
      need_.buffers = scan_.buffers;
      for (const auto child : plan_.children(at_))
        need_.buffers -= plan_.nodes[child].subplan.empty() ? 0 : plan_.nodes[child].buffers;
      // Each of several workers counts as a loop.
      need_.loops = need_.joined.empty() && scan_.type != "Index Scan" ? 1 : std::max<std::int64_t>(1, scan_.loops);
      std::tie(need_.rows, need_.visited) = std::pair(scan_.rows, scan_.rows + scan_.rows_filtered);
    }
    auto below = at_;
    for (const auto above : plan_.consumers(at_)) {
      const auto& node = plan_.nodes[above];
      if (node.type == "Aggregate" || node.type == "Hash" || node.type == "WindowAgg" ||
          !plan_.nodes[below].subplan.empty() || plan_.nodes[below].relationship == "Inner")
        return;
      if (node.type == "Limit") {
        need_.was_stopped = !need_.order.empty();
        need_.rows_in_order = need_.rows;
        return;
      }
      if (node.type == "Sort") return read_page(above, below, finished);
      below = above;
    }
  }

  void read_page(std::size_t sort, std::size_t input, bool finished) {
    const auto consumers = plan_.consumers(sort);
    const auto limit = std::ranges::find(consumers, "Limit", [&](std::size_t i) { return plan_.nodes[i].type; });
    if (limit == consumers.end() || need_.order.empty()) return;
    const auto taken = finished ? plan_.nodes[*limit + 1].rows : plan_.nodes[*limit].estimated_rows;
    const auto sorted = finished ? plan_.nodes[input].rows : plan_.nodes[input].estimated_rows;
    if (sorted > 0) need_.rows_in_order = std::min(need_.rows, 1 + taken * need_.rows / sorted);
  }

  const sql::Plan& plan_;
  std::size_t at_;
  const sql::PlanNode& scan_;
  const BestPlan& best_;
  const TableOutline& table_;
  Need need_;
};

}  // namespace

std::vector<Need> needs_of(const sql::Plan& plan, bool finished, const BestPlan& best) {
  std::vector<Need> needs;
  for (std::size_t i = 0; i < plan.nodes.size(); ++i) {
    if (best.schema.table_of(plan.nodes[i]) != nullptr && (!finished || plan.nodes[i].loops > 0))
      needs.push_back(NeedReader(plan, i, best).read(finished));
  }
  return needs;
}

}  // namespace scanbound::advice
