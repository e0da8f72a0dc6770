#pragma once

#include "judge/report.hpp"

namespace scanbound {

/// How far past its limit a statement may finish before that counts as not being cancelled.
inline constexpr Duration cancel_tolerance{250};

/// D2 for one statement, or one whole read.
Ruling judge_deadline(Ending ending, std::optional<double> seconds, Duration limit);

Outcome outcome_of(Ending ending, bool overflowed);

}  // namespace scanbound
