#pragma once

#include "contract/contract.hpp"
#include "demo/cluster.hpp"

namespace scanbound::demo {

/// The reference contract, as built into this program, probing the given ranges.
Contract reference_contract(const std::vector<sql::Values>& samples);

/// Loads the reference schema into `cluster`, breaks one tenant's range, and repairs it, printing each check.
/// Throws if the story does not turn out as told.
void tell_story(const Cluster& cluster, const Contract& contract, bool colour);

}  // namespace scanbound::demo
