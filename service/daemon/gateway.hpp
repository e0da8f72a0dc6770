#pragma once

#include "daemon/log.hpp"
#include "daemon/message.hpp"
#include "daemon/traffic.hpp"
#include "daemon/verifier.hpp"
#include "daemon/work_queue.hpp"
#include "enforce/forgetter.hpp"
#include "enforce/reader.hpp"

namespace scanbound::daemon {

/// One target's reads and forgets over HTTP. The contracts must outlive it.
class Gateway {
 public:
  static constexpr std::size_t read_workers = 4;
  static constexpr std::size_t max_waiting_reads = 256;
  static constexpr std::size_t max_waiting_forgets = 16;

  Gateway(const std::vector<Contract>& contracts, const postgres::Dsn& dsn,
          const std::optional<postgres::Dsn>& forget_dsn, Traffic& traffic, const Verifier& verifier, const Log& log);

  /// Never blocks. `name` may be CONTRACT.NAME, and must be where contracts share it.
  void call(CallKind kind, std::string_view name, std::string_view body, Reply reply);

  /// Hands over our own forgets' lock times since the last call.
  void add_lock_times(Evidence& evidence);

  void drain();

 private:
  using Work = std::function<Rendered()>;

  [[nodiscard]] std::vector<std::pair<std::size_t, std::string_view>> candidates(CallKind kind,
                                                                                 std::string_view name) const;
  void submit(CallKind kind, const Contract& contract, const Operation& operation, Work work, Reply reply);

  const std::vector<Contract>& contracts_;
  Traffic& traffic_;
  const Verifier& verifier_;
  const Log& log_;
  postgres::Pool read_pool_;
  std::optional<postgres::Pool> forget_pool_;
  std::deque<enforce::Reader> readers_;
  std::deque<enforce::Forgetter> forgetters_;
  std::mutex mutex_;
  std::map<std::pair<std::size_t, std::string>, double> longest_holds_;  // By contract and forget.
  WorkQueue reads_{read_workers, max_waiting_reads};
  WorkQueue forgets_{1, max_waiting_forgets};
};

}  // namespace scanbound::daemon
