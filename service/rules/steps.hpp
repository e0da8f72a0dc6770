#pragma once

#include "rules/ruling.hpp"

// The maintenance that Scanbound recommends. Names are qualified and quoted.
namespace scanbound {

Recommendation vacuum_step(const std::string& table);
Recommendation reindex_step(const std::string& index, std::string reason);
/// If `step` rebuilds this index or a part of it, and that cannot be done CONCURRENTLY, makes it advice for the
/// operator: no job blocks the application.
void allow_for_exclusion(Recommendation& step, const IndexFacts& index);
Recommendation drop_step(const std::string& leftover);

/// What chunked forgets have left to do.
Ruling judge_erasures(const ContractEvidence& evidence, const std::map<std::string, IndexAge>& ages);

/// Keeps the VACUUM of each of `tables` on offer, unless it is among `steps` already.
Ruling judge_unvacuumed(const ContractEvidence& evidence, const std::vector<std::string>& tables,
                        const std::vector<Recommendation>& steps);

/// Turns a step into advice if a job has just done it to no effect, and its range costs what it did then.
void withhold_futile(std::vector<Recommendation>& steps, const std::vector<Shortfall>& shortfalls);

/// Sorts, merges the steps that do the same, and gives each its id.
void put_in_working_order(std::vector<Recommendation>& steps);

/// Adds a release for each of `suspects` that a rebuild would wait for, and says which releases each step needs.
void add_blockers(std::vector<Recommendation>& steps, const std::vector<Holder>& suspects);

}  // namespace scanbound
