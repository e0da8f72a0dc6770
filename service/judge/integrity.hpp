#pragma once

#include "judge/report.hpp"

namespace scanbound {

Ruling judge_integrity(const Verification& verification, const std::string& contract);

/// One line for each aspect of each table: the worst of its indexes and partitions.
std::vector<Examined> coverage_of(const Verification& verification);

/// `latest`, except that what had failed stays failed until it has passed.
Verification keep_failures(const Verification& earlier, Verification latest);

}  // namespace scanbound
