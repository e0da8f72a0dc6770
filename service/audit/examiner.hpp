#pragma once

#include <deque>

#include "advice/rewrite_trial.hpp"
#include "audit/pace.hpp"
#include "audit/subject.hpp"
#include "sweep/likely_owners.hpp"
#include "sweep/owner_sweep.hpp"
#include "workload/trust.hpp"

namespace scanbound::audit {

/// How long one statement's turn at a proof may last.
struct Turn {
  Duration for_proof{};
  Duration for_search{};  ///< Once it is known that no proof can come of it.
};

/// All of an audit's work on the server, one statement at a time and at one pace. What goes wrong for a statement is
/// noted in it, and leaves the others alone.
class Examiner {
 public:
  /// Throws Error if the server cannot be reached.
  explicit Examiner(const Options& options);

  /// Drafts the statement, and probes it where it is likeliest to hurt.
  void probe_likeliest(Subject& subject);

  /// Probes it again with the calls that pg_stat_activity showed, and keeps whichever tells more.
  void try_sampled_calls(Subject& subject, Subject with_calls);

  /// Where its probes disagree with its record, searches for values with which they agree.
  void fit_values(Subject& subject);

  /// Looks for its costliest owners, and shows that the others are within budget. A later turn goes on with the walks
  /// of indexes and tables where this one stopped.
  void take_turn(Subject& subject, Turn turn);

  /// Some of the calls that were measured, the costliest first.
  std::vector<advice::Sample> samples_of(const Subject& subject);

  /// Whether a rewrite of a statement from the record reaches only code that may run. Throws Error.
  bool may_run(std::size_t contract, const std::string& statement);

  /// It keeps to the audit's pace.
  advice::RewriteTrial rewrite_trial() {
    return {*link_, options_.role, [this](std::int64_t buffers) { pace_.spend(buffers); }};
  }

  /// Whether a stop was requested, or the server can no longer be reached.
  [[nodiscard]] bool must_stop() const { return options_.stop.stop_requested() || !lost_.empty(); }

  /// Why the server can no longer be reached; empty if it can.
  [[nodiscard]] const std::string& lost() const { return lost_; }

  pg::Link& link() { return *link_; }
  [[nodiscard]] const ServerFacts& server() const { return server_; }
  [[nodiscard]] Load load() const;
  [[nodiscard]] std::vector<Contract> contracts() const;

  [[nodiscard]] Settings settings_of(const Subject& subject) const;

  /// The role, and the settings stored for it, under which the probes ran.
  [[nodiscard]] const Settings& session() const { return session_; }

 private:
  /// A probe that is still running after this long is stopped. It runs on only if it is not yet far over budget.
  static constexpr Duration first_try{40};

  /// With this a plan stays as it is, and the one backend does all of its work.
  static Setting no_workers() { return {"max_parallel_workers", "0"}; }

  struct TurnIsOver {};

  /// What the statements that have the same settings share.
  struct Scope {
    Contract contract;
    sweep::SharedWalks walks;
    sweep::LikelyOwners owners;
  };

  std::size_t scope_for(const Settings& settings);
  void probe_as_drafted(Subject& subject);
  void probe_likely_owners(Subject& subject);
  void take_costliest_call(Subject& subject);
  std::optional<sql::Values> for_a_new_owner(const Subject& subject, const Selector& judged, sql::Values params);
  std::vector<sql::Value> values_to_try(const Subject& subject, const FixedValue& guess);
  double distance_from_record(Subject& subject, const Selector& selector);
  void try_as_written(Subject& subject, const sweep::Spend& spend);
  void try_literal_limit(Subject& subject, const sweep::Spend& spend);
  void try_every_list(Subject& subject, const sweep::Spend& spend);
  void try_each_member(Subject& subject, const sweep::Spend& spend);
  advice::Sample sample_of(std::size_t scope, const Selector& judged, const Call& call);
  std::int64_t cost_of(const workload::RealCall& call, Subject& subject, bool is_run);
  void try_other_schemas(Subject& subject);
  void count(const sweep::Trial& trial);

  collect::Application application(std::size_t scope) { return {*link_, scopes_[scope].contract, role_, server_}; }
  void attempt(Subject& subject, const std::function<void()>& work);
  bool is_trusted(Subject& subject);
  void draft(Subject& subject);
  sweep::TrialOptions trial_options(Subject& subject, const Selector& judged);
  void check_worst(Subject& subject);

  const Options& options_;
  std::optional<pg::Link> link_;
  ServerFacts server_;
  RoleFacts role_;
  Settings session_;
  std::deque<Scope> scopes_;
  std::map<std::string, std::vector<std::string>> schemas_;  // Those that have a table, by its name.
  workload::Trust trust_;
  pg::Clock::time_point trust_read_at_;
  Pace pace_;
  Load load_;
  int connections_lost_ = 0;  // In a row.
  std::string lost_;
};

}  // namespace scanbound::audit
