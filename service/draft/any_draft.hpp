#pragma once

#include "draft/planned.hpp"
#include "measure/better_index.hpp"

namespace scanbound::draft {

/// A selector with `plan: any` for a statement as the application sends it, and what its reader should know.
struct AnyDraft {
  Selector selector;
  BestPlan best;
  Work work;
  std::string arithmetic;  ///< Of its budget.
  std::optional<IndexAdvice> advice;
  std::vector<Assumption> assumptions;
  std::vector<std::string> doubts;  ///< Why the values that are tried may not speak for all that it is sent.
  Settings owner_settings;          ///< Those that must name one of its parameters, in place of the application's.
  std::optional<bool> meets_exact;
  Given lifted;                    ///< The constants that became parameters, in a statement that has some of its own.
  std::set<std::size_t> list;      ///< The `values` that are one list of owners, where no parameter names an owner.
  std::string list_key;            ///< What its members are compared with.
  std::size_t doubts_of_list = 0;  ///< How many of the doubts a proof for every such list would settle.
  bool has_guess = false;          ///< One of the assumptions may make a call cost more than the application's do.

  [[nodiscard]] std::vector<std::string> assumed() const;
  /// The values of those that are one constant.
  [[nodiscard]] std::vector<std::string> guesses() const;
};

/// Plans the statement, and never runs it. The selector has no name unless the entry has. Throws Error, SyntaxError,
/// and std::invalid_argument with a hint.
AnyDraft draft_any(const collect::Application& app, collect::SchemaReader& reader, const sql::ScriptEntry& entry,
                   const AnyOptions& options);
AnyDraft draft_any(Planned planned);

/// `settings`, with those that name the draft's owner.
Settings settings_for(const AnyDraft& draft, Settings settings);

/// Each with the last number that was added to it.
using TakenNames = std::map<std::string, int>;

/// `wanted`, or the draft's table if that is empty, with a number added if it is among `taken`. It then joins them.
std::string unique_name(const AnyDraft* draft, std::string wanted, TakenNames& taken);

/// As a contract file, with comments. Of `contract`, only the name, the role, the settings and the hiding count.
std::string any_draft_text(const Contract& contract, const std::vector<AnyDraft>& drafts);

}  // namespace scanbound::draft
