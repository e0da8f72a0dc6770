#pragma once

#include <set>

#include "pg/link.hpp"

namespace scanbound::workload {

/// What a statement can reach.
struct Reach {
  std::string obstacle;        ///< Why it may be neither run nor planned. Empty if it may.
  std::string stranger;        ///< The role that --trust would have to name, if that is the obstacle.
  bool has_tables = false;     ///< It may read one of the application's.
  bool has_functions = false;  ///< It may call one that is not compiled into the server or an extension.
};

/// Decides whether a statement from the record may be planned and run. Whoever can connect can put one there, and any
/// function that it reaches would run with the auditor's privileges.
///
/// Asking the server to resolve the statement would already run such code. So every name in the text is taken for all
/// that it could stand for, and so is every name in those objects' own definitions. This reaches too much rather than
/// too little.
class Trust {
 public:
  /// `trusted` are the roles that the user vouches for.
  explicit Trust(const std::vector<std::string>& trusted);

  /// Judges all that Scanbound may send for `statement`. `identity` has the search_path under which it would be run.
  /// Throws Error.
  Reach reach_of(pg::Link& link, const pg::Identity& identity, const std::string& statement);

  /// Forgets what it has read if code has been made or changed since, and then returns true. Throws Error.
  bool notice_changes(pg::Link& link);

 private:
  class Walk;

  /// A function, a relation, a type or an operator.
  struct Object {
    std::string kind;
    std::string schema;
    std::string stranger;
    std::string form;  // A function's language, or a relation's kind.
    char volatility = 'i';
    bool takes_one = false;
    std::string reaches;
    std::string body;
    std::string referrers;
  };

  void look_up(pg::Link& link, const std::set<std::string>& names);
  const std::set<std::string>& schemas_of(pg::Link& link, const pg::Identity& identity);

  std::string trusted_;
  std::string changes_;
  std::map<std::string, std::vector<Object>> objects_;  // By name.
  std::optional<std::multimap<std::string, Object>> operators_;
  std::map<std::string, std::set<std::string>> paths_;
};

}  // namespace scanbound::workload
