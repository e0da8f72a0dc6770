#include "judge/lock_hold.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"
#include "judge/wording.hpp"

namespace scanbound {

Ruling judge_lock_holds(const ForgetEvidence& evidence, const Limits& limits, const ServerFacts& server) {
  if (server.standby) {
    return {.findings = {{.clause = Clause::D6,
                          .cause = Cause::on_standby,
                          .message = "D6 cannot be measured on a standby",
                          .detail = "the primary's EXCLUSIVE locks are not visible here",
                          .hint = "check the primary too"}}};
  }
  Ruling ruling{.verdict = evidence.watched ? Verdict::holds : Verdict::unknown};
  if (evidence.failure) ruling.findings.push_back(failure_finding(*evidence.failure));
  const auto allowed = limits.lock + limits.commit_grace;
  for (const auto& hold : evidence.holds) {
    if (std::chrono::duration<double>(hold.seconds) <= allowed) continue;
    ruling.violate(
        {.clause = Clause::D6,
         .cause = Cause::lock_held,
         .message = fmt::format("EXCLUSIVE on {} was held for more than {}", hold.table, duration_text(allowed)),
         .detail =
             fmt::format("{} held it for at least {:.2f} s, and every writer waits for it", hold.holder, hold.seconds),
         .hint = "end that transaction, and bound the program's lock with statement_timeout and "
                 "idle_in_transaction_session_timeout"});
  }
  return ruling;
}

}  // namespace scanbound
