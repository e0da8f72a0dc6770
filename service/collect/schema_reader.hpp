#pragma once

#include "collect/write_effects.hpp"
#include "model/evidence.hpp"
#include "pg/transaction.hpp"

namespace scanbound::collect {

/// Reads what the catalog says of plans' tables and functions, each only once. It serves one contract.
class SchemaReader {
 public:
  explicit SchemaReader(const ServerFacts& server) : block_size_(server.block_size) {}

  /// Adds what `schema` lacks for this plan. The transaction has the application's search_path. Throws Error.
  void complete(pg::Transaction& transaction, const sql::Plan& plan, Schema& schema);

  /// The same for the functions that some SQL calls.
  void add_functions(pg::Transaction& transaction, const std::string& expression, Schema& schema,
                     const std::set<std::string>& spared = {});

  /// Sets `may_look_up` for what a statement may run unseen. A plan does not show the count of a LIMIT in a view, for
  /// one. Returns the views and policies that it reaches, each as a query.
  std::vector<std::string> add_unseen_functions(pg::Transaction& transaction, const std::string& statement,
                                                Schema& schema);

  WriteEffects& writes() { return writes_; }

 private:
  struct Habits {
    bool is_volatile = false;
    bool may_read = false;
    bool may_look_up = false;
  };

  void read_table(pg::Transaction& transaction, const sql::PlanNode& scan);

  std::int64_t block_size_;
  Schema known_;
  WriteEffects writes_;
  std::map<std::pair<sql::Value, std::string>, Habits> functions_;
};

}  // namespace scanbound::collect
