#include "store/saved.hpp"

#include "store/jobs.hpp"

namespace scanbound::store {

Saved read_saved(StateFile& state, const std::string& target, bool verifies) {
  Saved saved{.jobs = read_jobs(state, target)};
  try {
    for (const auto& row : state.query("SELECT record FROM verification WHERE target = ?", {target}))
      saved.verification = from_record<Verification>(row[0]);
  } catch (const StateError&) {
    if (verifies) throw;
  }
  try {
    for (const auto& row : state.query("SELECT record FROM sweep WHERE target = ?", {target}))
      saved.sweep = from_record<SweepState>(row[0]);
  } catch (const StateError& error) {
    saved.warning = error.what();
  }
  return saved;
}

void save_sweeps(StateFile& state, const std::map<std::string, SweepState>& sweeps) {
  state.transaction([&] {
    for (auto [target, sweep] : sweeps) {
      // A pass over hidden keys is not kept, and begins again after a restart.
      std::erase_if(sweep.cursors, [](const sweep::Cursor& cursor) { return cursor.sweep.has_hidden_keys; });
      std::erase_if(sweep.shown, [](const Sweep& shown) { return shown.has_hidden_keys; });
      state.query("REPLACE INTO sweep VALUES (?, ?)", {target, to_record(sweep)});
    }
  });
}

void save_verification(StateFile& state, const std::string& target, const Verification& verification) {
  state.query("REPLACE INTO verification VALUES (?, ?)", {target, to_record(verification)});
}

}  // namespace scanbound::store
