#pragma once

#include <memory>
#include "model/terms.hpp"
#include "pg/transaction.hpp"

namespace scanbound::advice {

/// One call of a statement, with all that is needed to make it again, here or on a copy.
struct Sample {
  std::shared_ptr<const std::string> sql;  ///< It only reads.
  sql::Values values;                      ///< $1, $2, ...
  sql::Values params;                      ///< Those that name its owner. A real call has none.
  Settings settings;                       ///< They include its plan mode, and not its role.
  bool was_probed = true;                  ///< Otherwise it is the largest owner's, and comes last.
};

}  // namespace scanbound::advice
