#pragma once

#include "verify/examiner.hpp"

namespace scanbound::verify {

using Aspects = std::map<Aspect, Attempt>;

/// The structure of one physical table and of its TOAST, and their pages' checksums.
Aspects examine_table(Examiner& examiner, const IndexPart& part);

/// One physical index. `deep` blocks its table's writers.
Aspects examine_index(Examiner& examiner, const IndexPart& part, const ServerFacts& server, bool deep,
                      bool table_is_damaged);

}  // namespace scanbound::verify
