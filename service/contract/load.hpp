#pragma once

#include <filesystem>
#include <vector>

#include "contract/contract.hpp"

namespace scanbound {

/// Reads a contract and its query files. Throws FileError for anything that it would otherwise have to ignore.
Contract load_contract(const std::filesystem::path& file);

/// The same for several, whose names must differ.
std::vector<Contract> load_contracts(const std::vector<std::filesystem::path>& files, const Hiding& hiding = {});

}  // namespace scanbound
