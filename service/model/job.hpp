#pragma once

#include "model/evidence.hpp"
#include "model/sweep_evidence.hpp"

namespace scanbound {

SCANBOUND_ENUM(JobState, queued, running, succeeded, failed, cancelled)

/// What lets another process find a job's work on the server, and tell its leftovers from anybody else's.
struct JobIntent {
  std::string pid;
  std::string mark;           ///< The key of an advisory lock that the backend has while it is the job's.
  std::string backend_start;  ///< What a journal from an earlier release has in place of `mark`; it may be empty.
  std::string copies_before;  ///< An array of oids.
};

/// One recommendation, being carried out.
struct Job {
  std::int64_t id = 0;
  std::string target;
  std::string recommendation;
  Action action = Action::vacuum;
  std::string object;
  std::string table;
  std::string sql;
  std::string cluster;  ///< Where it was recommended.
  JobState state = JobState::queued;
  std::string message;
  Instant queued_at = 0;
  std::optional<Instant> started_at;
  std::optional<Instant> ended_at;
  std::string phase;
  std::optional<std::int64_t> done;
  std::optional<std::int64_t> total;
  std::optional<std::int64_t> buffers_before;
  std::optional<std::int64_t> predicted_buffers;
  std::optional<std::int64_t> buffers_after;
  std::optional<RangeName> owner;   ///< Whose figures those are. Without one, they are the table's costliest range's.
  std::string range;                ///< `owner`, in words.
  bool fell_short = false;          ///< It gained less than half of what was predicted. `message` says why.
  bool held_back = false;           ///< It did so because a holder kept the dead rows.
  std::optional<JobIntent> intent;  ///< From before the work starts until nothing of it is left on the server.

  [[nodiscard]] bool open() const { return state <= JobState::running; }
  /// It has ended, and nothing of it is left on the server.
  [[nodiscard]] bool settled() const { return !open() && !intent; }
};

}  // namespace scanbound
