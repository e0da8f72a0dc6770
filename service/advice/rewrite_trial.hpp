#pragma once

#include "advice/sample.hpp"
#include "pg/link.hpp"
#include "sweep/owner_keys.hpp"

namespace scanbound::advice {

/// Runs a statement's calls in other forms, read-only, on the audited database. Each has 1 s. Every method throws Error
/// if the server is lost.
class RewriteTrial {
 public:
  RewriteTrial(pg::Link& link, std::optional<std::string> role, sweep::Spend spend)
      : link_(link), role_(std::move(role)), spend_(std::move(spend)) {}

  /// The plan of `statement` with this call's values, with its counts. No value if it fails, or takes too long.
  std::optional<sql::Plan> run(const Sample& call, const std::string& statement, Duration limit = pg::catalog_limit);

  /// The same without running it.
  std::optional<sql::Plan> plan(const Sample& call);

  /// Whether both return the same rows, as often each, under one snapshot. No value if either fails.
  /// `buffers` is about what both cost together.
  std::optional<bool> rows_agree(const Sample& call, const std::string& rewrite, std::int64_t buffers);

 private:
  pg::Link& link_;
  std::optional<std::string> role_;
  sweep::Spend spend_;
};

}  // namespace scanbound::advice
