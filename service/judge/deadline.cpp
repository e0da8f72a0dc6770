#include "judge/deadline.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"

namespace scanbound {

Ruling judge_deadline(Ending ending, std::optional<double> seconds, Duration limit) {
  Ruling ruling;
  if (ending == Ending::not_run || ending == Ending::failed) return ruling;
  ruling.verdict = Verdict::holds;
  if (ending == Ending::cancelled) {
    ruling.findings.push_back(
        {.clause = Clause::D2,
         .cause = Cause::deadline,
         .status = Status::degraded,
         .message = fmt::format("the server cancelled the read at its limit of {}", duration_text(limit)),
         .detail = "D2 holds by refusing it",
         .hint = "if no other finding explains it, look for a slow expression or a loaded server"});
  }
  if (ending == Ending::overran) {
    ruling.violate({.clause = Clause::D2,
                    .cause = Cause::not_cancelled,
                    .message = fmt::format("the server kept executing past the limit of {}", duration_text(limit)),
                    .detail = fmt::format("it was still at work after {:.2f} s", seconds.value_or(0)),
                    .hint = "look for a function that catches query_canceled, or that never checks for interrupts"});
  }
  return ruling;
}

Outcome outcome_of(Ending ending, bool overflowed) {
  switch (ending) {
    case Ending::finished:
      return overflowed ? Outcome::refused_rows : Outcome::answered;
    case Ending::cancelled:
    case Ending::overran:
      return Outcome::refused_time;
    case Ending::failed:
      return Outcome::error;
    case Ending::not_run:
      break;
  }
  return Outcome::not_run;
}

}  // namespace scanbound
