#pragma once

#include "judge/report.hpp"

namespace scanbound {

/// Turns one check's evidence into verdicts, findings and recommendations. The caller adds the report's times.
Report judge(const std::vector<Contract>& contracts, const Evidence& evidence);

}  // namespace scanbound
