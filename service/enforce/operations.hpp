#pragma once

#include "contract/contract.hpp"

// What a caller asked for, found in the contract. Each throws std::invalid_argument where there is no such thing.
namespace scanbound::enforce {

/// A read, or else one selector as a read of one phase.
Operation find_read(const Contract& contract, std::string_view name);
const Operation& find_forget(const Contract& contract, std::string_view name);

/// The contract's limits for a read that it declares, and otherwise those of the one selector.
const Limits& limits_of(const Contract& contract, const Operation& read);

inline constexpr std::size_t max_parameter_bytes = 65'536;

void require_params(const Contract& contract, const Operation& operation, const sql::Values& params);

}  // namespace scanbound::enforce
