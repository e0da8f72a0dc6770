#pragma once

#include "postgres/link.hpp"

namespace scanbound::postgres {

ServerFacts read_server(Link& link);

/// `role` is the contract's; without one, the checking role stands in.
RoleFacts read_role(Link& link, const std::optional<std::string>& role);

/// The oldest holders of the horizon, at most 100.
std::vector<Holder> read_horizon(Link& link);

/// Reads the holders again, and marks those that were in `before` too.
std::vector<Holder> read_horizon_again(Link& link, const std::vector<Holder>& before);

}  // namespace scanbound::postgres
