// Demand flows down the tree: how many rows the parent takes before it stops. Bounds flow up. A node that must see all
// of its input, as a Sort does, passes down a demand that is not firm, and then only a unique key bounds a scan.

#include "measure/growth.hpp"

#include <fmt/format.h>

#include <utility>

#include "measure/limit_count.hpp"
#include "measure/scan_growth.hpp"

namespace scanbound {
namespace {

constexpr std::int64_t most_counted = 1'000'000'000;

std::int64_t times(std::int64_t one, std::int64_t other) {
  return std::min(most_counted,
                  std::clamp<std::int64_t>(one, 0, most_counted) * std::clamp<std::int64_t>(other, 0, most_counted));
}

struct Demand {
  std::int64_t rows = 0;
  bool firm = false;
  [[nodiscard]] Demand all() const { return {rows, false}; }
};

struct Bound {
  std::int64_t rows = 0;
  bool whole = true;  // It holds however many rows the parent takes.
  std::int64_t ranged_rows = 0;
  std::int64_t descents = 0;
  bool crosses_owners = false;  // Its rows come from a walk that no equality confines.

  void add_work(const Bound& other, std::int64_t loops = 1) {
    ranged_rows = std::min(most_counted, ranged_rows + times(loops, other.ranged_rows));
    descents = std::min(most_counted, descents + times(loops, other.descents));
  }
};

class GrowthReader {
 public:
  GrowthReader(const sql::Plan& plan, const Schema& schema, const Selector& selector, const sql::Values& values)
      : plan_(plan), schema_(schema), selector_(selector), values_(values) {}

  Work run() {
    const auto bound = read(0, {selector_.limits.rows});
    if (bound.whole) work_.rows = bound.rows;
    work_.ranged_rows = bound.ranged_rows;
    work_.lookups = std::max<std::int64_t>(0, bound.descents - 1);
    if (!work_.main_scan) work_.main_scan = first_lookup_;
    for (const auto above : work_.main_scan ? plan_.consumers(*work_.main_scan) : std::vector<std::size_t>{})
      work_.limited |= plan_.nodes[above].type == "Limit" && limit_count(plan_, above, selector_, values_).rows;
    for (const auto* names : {&schema_.volatile_functions, &schema_.reading_functions}) {
      if (!names->empty())
        grow(Growth::unknown, 0, fmt::format("calls {}(), whose work no plan shows", names->front()));
    }
    return work_;
  }

 private:
  void grow(Growth growth, std::size_t node, std::string why) {
    if (growth == Growth::unknown && work_.unseen.empty()) work_.unseen = why;
    if (is_worse(growth, work_.growth))
      std::tie(work_.growth, work_.node, work_.why) = std::tuple(growth, node, std::move(why));
  }

  // The node passes some rows over, so its input may have to give any number before the demand is met.
  void drop_rows(std::size_t node, const Bound& input, const char* why) {
    if (!input.whole) grow(input.crosses_owners ? Growth::table : Growth::filtered, node, why);
  }

  Bound read(std::size_t i, Demand demand) {
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> subplans;
    Bound once;
    for (const auto child : plan_.children(i)) {
      const auto& node = plan_.nodes[child];
      if (node.subplan.starts_with("CTE ")) {
        once.add_work(common_[node.subplan.substr(4)] = read(child, demand.all()));
      } else {
        (node.supplies_value() ? subplans : inputs).push_back(child);
      }
    }
    auto bound = read_operator(i, inputs, demand);
    bound.add_work(once);
    for (const auto child : subplans) {
      const auto& node = plan_.nodes[child];
      if (follows_a_key(child)) {
        bound.add_work(read_referring(child), bound.rows);
        continue;
      }
      const auto hashed = [&](const std::string& text) {
        return sql::parse_expression(text).has([&](auto& part) { return part.is_hashed && part.name == node.subplan; });
      };
      const auto& own = plan_.nodes[i];
      const bool runs_once = node.relationship == "InitPlan" || hashed(own.filter) || hashed(own.join_filter) ||
                             std::ranges::any_of(own.output, hashed);
      // EXISTS has no output, and stops at its first row. An Append shows its output only on its branches.
      auto source = child;
      while (plan_.nodes[source].type.ends_with("Append") && !plan_.children(source).empty())
        source = plan_.children(source).back();
      bound.add_work(read(child, plan_.nodes[source].output.empty() ? Demand{1, true} : Demand{selector_.limits.rows}),
                     runs_once ? 1 : bound.rows);
    }
    return bound;
  }

  [[nodiscard]] bool follows_a_key(std::size_t subplan) const {
    for (auto i = subplan, end = plan_.subtree_end(subplan); i < end; ++i) {
      if (!plan_.nodes[i].relation.empty()) return plan_.nodes[i].alias.starts_with(referring_alias);
    }
    return false;
  }

  // The rows that refer to a written one are part of the write's purpose. Only a scan for them is its fault.
  Bound read_referring(std::size_t subplan) {
    const auto before = std::tuple(work_, first_lookup_);
    const auto bound = read(subplan, {1});
    const auto after = work_;
    std::tie(work_, first_lookup_) = before;
    work_.has_open_cost = true;
    if (after.growth == Growth::table)
      grow(Growth::table, after.node,
           after.why == "reads the whole table"
               ? "reads the whole table for each row that is written, to follow a foreign key"
               : after.why);
    return {.descents = std::max<std::int64_t>(1, bound.descents)};
  }

  Bound read_operator(std::size_t i, const std::vector<std::size_t>& inputs, Demand demand) {
    const auto& node = plan_.nodes[i];
    if (node.is_opaque()) {
      grow(Growth::unknown, i, "does its work out of sight");
      return {demand.rows, false, demand.rows};
    }
    if (node.type == "WorkTable Scan") return {1};
    if (node.type == "Recursive Union") return read_recursion(i, inputs, demand);
    if (!node.relation.empty()) return read_scan(i, demand);
    if (node.type == "CTE Scan") return {common_[node.cte].rows, common_[node.cte].whole};
    if (inputs.empty()) return {std::max<std::int64_t>(1, node.estimated_rows)};  // VALUES, a function, or one row.
    if (node.type == "Limit") return read_limit(i, inputs.front(), demand);
    if (!node.join_type.empty() && inputs.size() == 2) return read_join(i, inputs[0], inputs[1], demand);
    if (node.type.ends_with("Append")) return read_append(inputs, demand);

    const bool one_row = node.type == "Aggregate" && node.strategy == "Plain";
    const bool streams_groups = node.type == "Unique" || node.type == "Group" || node.type == "Incremental Sort" ||
                                (node.type == "Aggregate" && node.strategy == "Sorted");
    const bool blocks = !streams_groups && (node.type == "Sort" || node.type == "Aggregate" || node.type == "Hash" ||
                                            node.type == "SetOp" || node.type == "WindowAgg");
    const auto before = work_.growth;
    Bound bound{.rows = 0};
    for (const auto input : inputs) {
      const auto each = read(input, one_row ? Demand{selector_.limits.rows} : blocks ? demand.all() : demand);
      bound.add_work(each);
      bound.rows += each.rows;
      bound.whole &= each.whole;
      bound.crosses_owners |= each.crosses_owners;
    }
    if (blocks && (demand.firm || one_row) && is_worse(Growth::owner, before) && work_.growth == Growth::owner &&
        work_.why == reads_whole_owner)
      std::tie(work_.node, work_.why) =
          std::pair(i, node.type == "Sort" ? "sorts all of the owner's rows" : "takes in all of the owner's rows");
    if (streams_groups && !bound.whole) grow(Growth::filtered, i, "takes in groups of any size");
    if (node.type == "ProjectSet") drop_rows(i, bound, "may give no row for any number of those that it takes");
    if (!node.filter.empty()) drop_rows(i, bound, "has a Filter, and the LIMIT does not count the rows that fail it");
    if (one_row) std::tie(bound.rows, bound.whole) = std::pair(1, true);
    return bound;
  }

  Bound read_recursion(std::size_t i, const std::vector<std::size_t>& inputs, Demand demand) {
    Bound bound{demand.rows, false};
    for (const auto input : inputs) bound.add_work(read(input, demand.all()));
    grow(Growth::filtered, i, "repeats to any depth");
    work_.has_open_cost = true;
    return bound;
  }

  Bound read_scan(std::size_t i, Demand demand) {
    const auto scan = scan_growth(plan_, i, schema_, {values_, selector_.range}, demand.firm);
    grow(scan.growth, i, scan.why);
    work_.has_open_cost |= scan.has_open_cost;
    if (scan.lookups) {
      if (!first_lookup_) first_lookup_ = i;
      return {*scan.lookups, true, 0, *scan.lookups};
    }
    if (!work_.main_scan) work_.main_scan = i;
    if (scan.most_rows) return {*scan.most_rows, true, *scan.most_rows, 1};
    return {demand.rows, false, demand.rows, scan.descents, scan.crosses_owners};
  }

  Bound read_limit(std::size_t i, std::size_t input, Demand demand) {
    const auto count = limit_count(plan_, i, selector_, values_);
    work_.has_guessed_count |= count.is_guessed;
    const auto taken = std::min(most_counted, count.rows.value_or(demand.rows) + count.skipped);
    auto bound = read(input, {taken, count.rows || demand.firm});
    if (count.with_ties && !bound.whole) grow(Growth::filtered, i, "lets any number of ties through");
    if (count.rows) std::tie(bound.rows, bound.whole) = std::pair(std::min(bound.rows, *count.rows), !count.with_ties);
    return bound;
  }

  Bound read_append(const std::vector<std::size_t>& inputs, Demand demand) {
    if (prunes_to_one(plan_, inputs, schema_)) return read(inputs.front(), demand);
    Bound bound;
    std::int64_t shared = 0;  // The branches that stop with the parent meet one demand between them.
    for (const auto input : inputs) {
      auto each = read(input, demand);
      if (!each.whole) shared = std::max(shared, std::exchange(each.ranged_rows, 0));
      bound.add_work(each);
      bound.rows += each.whole ? each.rows : 0;
      bound.crosses_owners |= each.crosses_owners;
      bound.whole &= each.whole;
    }
    bound.ranged_rows += shared;
    if (!bound.whole) bound.rows = std::max(bound.rows, demand.rows);
    return bound;
  }

  Bound read_join(std::size_t i, std::size_t outer_node, std::size_t inner_node, Demand demand) {
    const auto& node = plan_.nodes[i];
    const bool nested = node.type == "Nested Loop";
    const bool first_match = node.join_type == "Semi" || node.join_type == "Anti" || node.inner_unique;
    const bool keeps_all = node.join_type == "Left" && node.filter.empty();
    auto bound =
        read(outer_node, node.join_type.starts_with("Right") || node.join_type == "Full" ? demand.all() : demand);
    const auto outer = bound;
    const auto wanted = first_match ? Demand{1, true} : demand;
    const auto inner = read(inner_node, nested && node.join_filter.empty() ? wanted : demand.all());
    const bool repeats = nested && plan_.nodes[inner_node].type != "Materialize";
    if (repeats && !inner.whole && !first_match) {
      bound.add_work({.descents = inner.descents}, outer.rows);  // Its scans meet one demand between them.
      bound.add_work({.ranged_rows = inner.ranged_rows});
    } else {
      bound.add_work(inner, repeats ? outer.rows : 1);
    }
    if (!keeps_all && !always_matches(plan_, i, outer_node, inner_node, schema_))
      drop_rows(i, outer, "drops rows, and the LIMIT does not count them");
    if (!node.filter.empty() && !first_match) drop_rows(i, inner, "drops rows, and the LIMIT does not count them");
    if (first_match) return bound;
    bound.whole &= inner.whole;
    bound.rows =
        inner.whole ? times(outer.rows, std::max<std::int64_t>(1, inner.rows)) : std::max(outer.rows, demand.rows);
    if (!bound.whole) bound.rows = std::min(bound.rows, demand.rows);
    return bound;
  }

  const sql::Plan& plan_;
  const Schema& schema_;
  const Selector& selector_;
  const sql::Values& values_;
  std::map<std::string, Bound> common_;
  std::optional<std::size_t> first_lookup_;
  Work work_;
};

}  // namespace

bool is_worse(Growth one, Growth other) {
  const auto rank = [](Growth growth) { return growth == Growth::unknown ? 3 : 2 * static_cast<int>(growth); };
  return rank(one) > rank(other);
}

std::string Work::reason(const sql::Plan& plan) const {
  if (growth == Growth::constant &&
      std::ranges::any_of(plan.nodes, [](auto& each) { return each.alias.starts_with(referring_alias); }))
    return "it finds a bounded number of rows, and then follows foreign keys to those that refer to them";
  if (growth == Growth::constant) return limited ? "a LIMIT bounds every scan" : "it only looks rows up by unique keys";
  const auto& culprit = plan.nodes[node];
  if (why.starts_with("calls ")) return "it " + why;
  return fmt::format("its {}{} {}", culprit.type, culprit.relation.empty() ? "" : " of " + culprit.relation, why);
}

Work work_of(const sql::Plan& plan, const Schema& schema, const Selector& selector, const sql::Values& values) {
  return GrowthReader(plan, schema, selector, values).run();
}

Work work_of(const BestPlan& best, const Selector& selector) {
  const auto params = selector.samples.empty() ? sql::Values(selector.arity()) : selector.samples.front();
  return work_of(best.plan, best.schema, selector, selector.bind(params));
}

BestPlan without_calls(BestPlan best) {
  best.schema.volatile_functions = best.schema.reading_functions = {};
  return best;
}

Budget derived_budget(const Work& work, std::int64_t rows) {
  const auto formula = [](std::int64_t count, std::int64_t lookups) {
    return Budget{std::min(most_counted, Limits{.rows = count}.buffer_budget() + lookup_buffers * lookups),
                  fmt::format("2 * ({} rows + 1) + {}{}", count, index_buffer_allowance,
                              lookups > 0 ? fmt::format(" + {} * {} lookups", lookup_buffers, lookups) : "")};
  };
  const auto derived = formula(work.ranged_rows, work.lookups);
  auto plain = formula(work.limited ? std::max(rows, Limits{}.rows) : rows, 0);
  if (work.has_open_cost && work.growth <= Growth::filtered) return derived.buffers > plain.buffers ? derived : plain;
  if (work.has_open_cost) return plain;
  // With nothing to bound its rows, the arithmetic would allow any cost.
  if (work.growth >= Growth::owner) return work.limited && derived.buffers < plain.buffers ? derived : plain;
  return work.limited || derived.buffers > plain.buffers ? derived : plain;
}

Selector as_judged(Selector selector, const BestPlan& best) {
  auto& statement = selector.statement;
  if (const auto& select = best.of_whole_write ? statement.whole : best.judged_sql;
      !select.empty() && select != statement.unlocked)
    statement = sql::read_as(statement, select);
  if (!selector.limits.buffers)
    selector.limits.buffers = derived_budget(work_of(best, selector), selector.limits.rows).buffers;
  return selector;
}

}  // namespace scanbound
