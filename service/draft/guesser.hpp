#pragma once

#include "draft/any_draft.hpp"

namespace scanbound::draft {

/// Where the plan compares a parameter with a column.
struct Use {
  std::size_t scan = 0;
  sql::Term term;
  bool in_list = false;  ///< As one member of IN (...).
};

struct Origin {
  std::optional<std::string> from;
  sql::Value value;
  bool names_owner = false;
  ValueSource source = ValueSource::written;
};

/// Makes up the values that neither a sample nor an owner's rows give, and notes in the draft where one may mislead.
class Guesser {
 public:
  Guesser(const collect::Application& app, const Selector& judged, bool may_read_rows, AnyDraft& draft)
      : app_(app), judged_(judged), may_read_rows_(may_read_rows), draft_(draft), best_(draft.best) {}

  /// Whether the part of the statement that is judged has this parameter.
  [[nodiscard]] bool is_read(std::size_t number) const;

  /// A sample of the present time would soon be the past.
  bool is_about_now(std::size_t number, const std::string& value);

  /// `use` is null where the plan compares the parameter with no column.
  Origin assume(std::size_t number, const Use* use, bool on_owner_scan);

 private:
  [[nodiscard]] const TableOutline& table_at(std::size_t scan) const {
    return *best_.schema.table_of(best_.plan.nodes[scan]);
  }
  const std::string& type_of(std::size_t number);
  Origin real_value(const Use& use);
  [[nodiscard]] sql::Value likely_bound(const Use& use) const;
  [[nodiscard]] bool names_a_member(const Use& use, const std::string& type) const;

  const collect::Application& app_;
  const Selector& judged_;
  bool may_read_rows_;
  AnyDraft& draft_;
  const BestPlan& best_;
  std::vector<std::string> types_;
  std::map<std::string, std::pair<std::vector<Origin>, std::size_t>> real_values_;
};

}  // namespace scanbound::draft
