#include "judge/lock_hold.hpp"

#include <fmt/format.h>

#include "contract/duration.hpp"
#include "judge/deadline.hpp"
#include "judge/wording.hpp"

namespace scanbound {
namespace {

Finding effect_finding(const DeleteEffect& effect) {
  if (effect.kind == "cascade") {
    return {Clause::D6,
            Cause::forget_cascades,
            Status::ok,
            "the forget can delete more rows than it counts",
            fmt::format("foreign key {} cascades from {} to {}, with no limit but the lock's deadline", effect.name,
                        effect.table, effect.reaches),
            "give that table a selector earlier in the forget, and make the key NO ACTION"};
  }
  return {Clause::D6,
          Cause::forget_triggers,
          Status::ok,
          "the forget can change more rows than it counts",
          fmt::format("{} {} on {} runs on DELETE, while the locks are held", effect.kind, effect.name, effect.table),
          "make sure that its work is bounded, and that it keeps no copy of what is to be forgotten"};
}

}  // namespace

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
  std::ranges::transform(evidence.effects, std::back_inserter(ruling.findings), effect_finding);
  // Our own commit is given up on only once its grace has passed, and terminating it takes a moment more.
  if (evidence.own_longest_hold &&
      std::chrono::duration<double>(*evidence.own_longest_hold) > allowed + cancel_tolerance) {
    ruling.violate(
        {.clause = Clause::D6,
         .cause = Cause::lock_held,
         .message =
             fmt::format("one of Scanbound's own forgets held EXCLUSIVE for more than {}", duration_text(allowed)),
         .detail = fmt::format("it held it for at least {:.2f} s, although its backend was told to end",
                               *evidence.own_longest_hold),
         .hint = "look for a frozen backend, stalled storage, or a trigger that never checks for interrupts"});
  }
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
