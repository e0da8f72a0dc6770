#pragma once

#include "postgres/link.hpp"

namespace scanbound::postgres {

/// A contract on a server: what is needed to run its statements as the application would.
struct Subject {
  Link& link;
  const Contract& contract;
  const RoleFacts& role;
  const ServerFacts& server;

  /// The contract's role, with its stored settings, and then `settings`.
  [[nodiscard]] Identity identity(const Settings& settings) const {
    return Identity{contract.role, role.settings}.with(settings);
  }

  /// The same with the contract's settings, less those that need a range's parameters.
  [[nodiscard]] Identity identity_for_any_range() const {
    auto fixed = contract.settings;
    std::erase_if(fixed, [](const Setting& setting) { return setting.parameter().has_value(); });
    return identity(fixed);
  }
};

}  // namespace scanbound::postgres
