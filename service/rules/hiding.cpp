#include "rules/hiding.hpp"

#include <ranges>
#include <set>

#include "measure/growth.hpp"
#include "measure/scans.hpp"
#include "rules/wording.hpp"
#include "sql/keys.hpp"
#include "sql/mentions.hpp"

namespace scanbound {
namespace {

bool is_lookup_by_text(const Selector& selector, const SelectorEvidence& seen) {
  return seen.best && selector.arity() > 0 && only_looks_up(*seen.best, as_judged(selector, *seen.best));
}

// `code` is no secret in a table of countries, and is one in `oauth_codes`.
bool is_credential(const std::string& column, const sql::Statement& statement) {
  static constexpr std::string_view columns[] = {"code", "key", "value", "hash", "hashed"};
  static constexpr std::string_view tables[] = {"oauth",      "token", "session", "secret", "passw",
                                                "credential", "invit", "api_key", "verif"};
  return std::ranges::contains(columns, column) &&
         std::ranges::any_of(statement.sources, [](const sql::Source& source) {
           return std::ranges::any_of(tables, [&](auto mark) { return source.name.contains(mark); });
         });
}

bool hides_keys_of(const Hiding& hiding, const IndexLookup& index) {
  return index.facts && std::ranges::any_of(index.facts->keys, [&](auto& key) { return hiding.hides(key.text); });
}

/// Hides one selector's values, wherever they stand.
class SelectorHider {
 public:
  SelectorHider(const Contract& contract, const Selector& selector, const SelectorEvidence* seen,
                const std::vector<Sweep>& sweeps, const Alias& alias)
      : alias_(alias), always_(hidden_params(contract.hiding, selector)) {
    hides_positions_ =
        std::ranges::contains(always_, true) || (seen != nullptr && hides_keys_of(contract.hiding, seen->index));
    hides_text_ = seen != nullptr && is_lookup_by_text(selector, *seen);
    if (!hides_text_) return;
    std::tie(shown_, schema_, keys_) = std::tuple(selector.samples, &seen->best->schema, key_sources(selector));
    const auto budget = as_judged(selector, *seen->best).limits.buffer_budget();
    for (const auto& range : seen->ranges) {
      const auto& run = range.custom;
      if (run.ending == Ending::cancelled || range.row_lock || (run.plan && run.plan->nodes.front().buffers > budget))
        shown_.push_back(range.params);
    }
    for (const auto& sweep : sweeps) {
      for (const auto& suspect : sweep.suspects) {
        if (suspect.owner && suspect.owner->contract == contract.name && suspect.owner->selector == selector.name)
          shown_.push_back(suspect.owner->params);
      }
    }
  }

  [[nodiscard]] bool hides_positions() const { return hides_positions_; }

  // Returns whether any was hidden.
  bool hide(sql::Values& params) const {
    const bool hides_text = hides_text_ && !std::ranges::contains(shown_, params);
    bool any = false;
    for (std::size_t i = 0; i < params.size(); ++i) {
      auto& value = params[i];
      if (!value || is_alias(value)) continue;
      const bool is_always_hidden = i < always_.size() && always_[i];
      if (!is_always_hidden && (!hides_text || is_number(*value, *schema_, i < keys_.size() ? keys_[i] : ""))) continue;
      value = alias_(*value);
      any = true;
    }
    return any;
  }

  void hide(RangeEvidence& range) const {
    if (!hide(range.params)) return;
    for (auto* run : {&range.generic, &range.rescan, &range.custom, &range.as_stored, &range.without_jit}) {
      if (run->plan) hide_constants(*run->plan);
    }
    std::ranges::for_each(range.plans_when_pinned, hide_constants);
    std::ranges::for_each(range.plans_as_stored, hide_constants);
    if (range.estimate) range.estimate->condition = sql::without_constants(range.estimate->condition);
    if (range.failure && range.failure->cause == Cause::statement_failed)
      range.failure->detail = sql::without_quoted_value(range.failure->detail);
  }

 private:
  const Alias& alias_;
  std::vector<bool> always_;
  bool hides_positions_ = false;
  bool hides_text_ = false;
  std::vector<sql::Values> shown_;
  const Schema* schema_ = nullptr;
  std::vector<std::string> keys_;
};

using Hiders = std::map<std::pair<std::string, std::string>, SelectorHider>;  // By contract and selector.

void hide_sweep(const Hiders& hiders, bool hides_positions, const Alias& alias, Sweep& sweep) {
  const auto hide_owner = [&](RangeName& owner) {
    if (const auto hider = hiders.find({owner.contract, owner.selector}); hider != hiders.end())
      hider->second.hide(owner.params);
  };
  const auto hide_key = [&](sql::Values& key) {
    for (auto& value : key) {
      if (hides_positions && value && !is_alias(value)) value = alias(*value);
    }
  };
  for (auto& suspect : sweep.suspects) {
    if (suspect.owner) hide_owner(*suspect.owner);
    for (auto* key : {&suspect.after, &suspect.through, &suspect.from.key}) hide_key(*key);
  }
  for (auto& gap : sweep.gaps) {
    for (auto* key : {&gap.after, &gap.through}) hide_key(*key);
  }
  for (auto& each : sweep.crowded) hide_owner(each.owner);
  for (auto& each : sweep.costliest) hide_owner(each.owner);
  std::ranges::for_each(sweep.flipped, hide_owner);
  if (hides_positions && sweep.failure && sweep.failure->cause == Cause::statement_failed)
    sweep.failure->detail = sql::without_quoted_value(sweep.failure->detail);
}

// An entry of `accept` must go on matching, so it gets the same stand-ins, for each selector that it may be meant for.
void hide_contract(const Hiders& hiders, Contract& contract) {
  std::vector<Acceptance> accepted;
  for (const auto& acceptance : contract.accepted) {
    bool is_hidden = false;
    std::vector<Acceptance> for_each_selector;
    for (const auto& selector : contract.selectors) {
      if (!acceptance.params || acceptance.selector.value_or(selector.name) != selector.name) continue;
      auto& own = for_each_selector.emplace_back(acceptance);
      own.selector = selector.name;
      is_hidden |= hiders.at({contract.name, selector.name}).hide(*own.params);
    }
    std::ranges::copy(is_hidden ? for_each_selector : std::vector{acceptance}, std::back_inserter(accepted));
  }
  contract.accepted = std::move(accepted);
  for (auto& selector : contract.selectors) {
    for (auto& sample : selector.samples) hiders.at({contract.name, selector.name}).hide(sample);
  }
}

}  // namespace

bool is_number(const std::string& value, const Schema& schema, const std::string& key) {
  constexpr std::size_t longest = 24;
  const auto names = sql::mentions_in(key).names;
  const auto holds_text = [&](const TableOutline& table) {
    return std::ranges::any_of(table.columns, [&](auto& column) {
      return column.second.toastable && column.second.type != "numeric" &&
             std::ranges::contains(names, column.first, &sql::Mention::name);
    });
  };
  if (std::ranges::any_of(schema.tables, holds_text)) return false;
  const auto digits = std::string_view(value).substr(value.starts_with('-') ? 1 : 0);
  return !digits.empty() && digits.size() <= longest &&
         digits.find_first_not_of("0123456789.") == std::string_view::npos && std::ranges::count(digits, '.') <= 1;
}

bool is_alias(const sql::Value& value) { return value && value->starts_with("(hidden") && value->ends_with(')'); }

std::vector<bool> hidden_params(const Hiding& hiding, const Selector& selector) {
  std::vector<bool> hidden;
  for (const auto& name : key_names(selector)) {
    const auto* parameter = hidden.size() < selector.params.size() ? &selector.params[hidden.size()] : nullptr;
    hidden.push_back(hiding.hides(name) || is_credential(name, selector.statement) ||
                     (parameter != nullptr && hiding.hides(parameter->name + " " + parameter->from.value_or(""))));
  }
  return hidden;
}

std::vector<std::string> key_sources(const Selector& selector) {
  auto keys = key_names(selector);
  for (auto [key, parameter] : std::views::zip(keys, selector.params))
    key = parameter.from.value_or(sql::quote_name(key));
  for (auto& key : keys | std::views::drop(selector.params.size())) key = sql::quote_name(key);
  return keys;
}

bool hides_any(const Hiding& hiding, const Selector& selector) {
  return std::ranges::contains(hidden_params(hiding, selector), true);
}

void hide_constants(sql::Plan& plan) {
  for (auto& node : plan.nodes) {
    for (auto* text : {&node.index_condition, &node.filter, &node.one_time_filter, &node.run_condition,
                       &node.join_filter, &node.function_call})
      *text = sql::without_constants(*text);
    for (auto* texts : {&node.output, &node.sort_keys})
      std::ranges::transform(*texts, texts->begin(), sql::without_constants);
  }
}

bool may_hide_values(const std::vector<Contract>& contracts, const Evidence& evidence) {
  for (std::size_t c = 0; c < contracts.size(); ++c) {
    const auto& contract = contracts[c];
    for (std::size_t s = 0; s < contract.selectors.size(); ++s) {
      if (hides_any(contract.hiding, contract.selectors[s])) return true;
      if (c >= evidence.contracts.size() || s >= evidence.contracts[c].selectors.size()) continue;
      const auto& seen = evidence.contracts[c].selectors[s];
      if (hides_keys_of(contract.hiding, seen.index) || is_lookup_by_text(contract.selectors[s], seen)) return true;
    }
  }
  return std::ranges::any_of(evidence.sweeps, &Sweep::has_hidden_keys);
}

void hide_values(std::vector<Contract>& contracts, Evidence& evidence, const Alias& alias) {
  Hiders hiders;
  std::set<std::string> hidden_indexes;
  for (std::size_t c = 0; c < contracts.size(); ++c) {
    auto& contract = contracts[c];
    auto* of_contract = c < evidence.contracts.size() && evidence.contracts[c].role ? &evidence.contracts[c] : nullptr;
    for (std::size_t s = 0; s < contract.selectors.size(); ++s) {
      const auto& selector = contract.selectors[s];
      auto* seen = of_contract != nullptr && s < of_contract->selectors.size() ? &of_contract->selectors[s] : nullptr;
      const auto& hider =
          hiders.try_emplace({contract.name, selector.name}, contract, selector, seen, evidence.sweeps, alias)
              .first->second;
      if (seen == nullptr) continue;
      if (hider.hides_positions() && seen->index.facts) hidden_indexes.insert(seen->index.facts->sql_name);
      for (auto& range : seen->ranges) hider.hide(range);
    }
    for (std::size_t r = 0; of_contract != nullptr && r < std::min(of_contract->reads.size(), contract.reads.size());
         ++r) {
      for (auto& run : of_contract->reads[r]) {
        for (const auto position : contract.reads[r].selectors) {
          if (position < contract.selectors.size())
            hiders.at({contract.name, contract.selectors[position].name}).hide(run.params);
        }
      }
    }
    hide_contract(hiders, contract);
  }
  for (auto& sweep : evidence.sweeps) {
    // With no evidence of its selector, as when the server is out of reach, nothing tells which values are harmless.
    const bool is_untold =
        sweep.has_hidden_keys && !std::ranges::any_of(evidence.contracts, [&](const ContractEvidence& seen) {
          return std::ranges::any_of(seen.indexes(), [&](auto* index) { return index->sql_name == sweep.index; });
        });
    if (is_untold && !sweep.selector.empty()) sweep.costliest.clear();
    hide_sweep(hiders, sweep.has_hidden_keys || hidden_indexes.contains(sweep.index), alias, sweep);
  }
}

void hide_stored_range(const Hiding& hiding, std::optional<sql::Values>& params, std::string& range) {
  const auto names = sql::without_strings(range);
  if (!params || std::ranges::any_of(*params, is_alias) || !hiding.hides(names)) return;
  std::ranges::fill(*params, sql::hidden_value);
  range = sql::without_constants(names);
}

}  // namespace scanbound
