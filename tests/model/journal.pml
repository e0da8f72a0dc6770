/* The job journal (service/maintain/runner.cpp): a daemon that may be killed at any step and is then started again, a
 * rebuild that outlives it, a second daemon, and somebody else's concurrent build on the same table.
 *
 * mistake WORK_BEFORE_INTENT  starts the rebuild, and only then journals it
 * mistake SETTLE_BEFORE_DROP  marks the job settled before its copy is gone
 * mistake LEAVE_BACKEND       looks for copies while the old backend may still make one
 * mistake DROP_ANY_INVALID    drops a copy that was there before the job
 * mistake IGNORE_BUILDS       goes for a copy without waiting for the table's lock holders
 * mistake CLIENT_HOLDS_TURN   holds the advisory lock on a connection that ends with the daemon
 * mistake ASSUME_SUCCESS      reports an interrupted job as succeeded
 */
mtype = { FREE, OURS, THEIRS, RIVAL, NONE, BUILDING, ABANDONED, SUCCEEDED, FAILED };

bool intent;             /* On disk. */
bool old_copy_noted;     /* On disk, with it. */
mtype reported = NONE;   /* On disk. */
bool backend, sent, terminated, rebuilt;
bool our_copy, old_copy;
mtype their_copy = NONE;
mtype table_lock = FREE; /* SHARE UPDATE EXCLUSIVE, which a concurrent build holds throughout. */
mtype turn = FREE;       /* The advisory lock. */
byte crashes;

/* It goes on without its client, and may fail or be terminated between any two of its transactions. */
proctype Rebuild() {
  if
  :: atomic { table_lock == FREE && !terminated -> table_lock = OURS; our_copy = true };
     if
     :: rebuilt = true; /* The swap: the copy is now the old index. */
        if :: our_copy = false :: skip fi
     :: skip
     fi;
     table_lock = FREE
  :: skip
  fi;
  atomic { backend = false; sent = false; if :: turn == OURS -> turn = FREE :: else fi }
}

proctype Stranger() {
  atomic { table_lock == FREE -> table_lock = THEIRS; their_copy = BUILDING };
  atomic { if :: their_copy = NONE :: their_copy = ABANDONED fi; table_lock = FREE }
}

proctype Rival() {
  if
  :: atomic { turn == FREE -> turn = RIVAL; assert(!sent) }; turn = FREE
  :: skip
  fi
}

inline may_crash() {
  if
  :: atomic { crashes < 2 -> crashes++;
#ifdef CLIENT_HOLDS_TURN
       if :: turn == OURS -> turn = FREE; backend = sent :: else fi;
#else
       if :: turn == OURS && !sent -> turn = FREE; backend = false :: else fi;
#endif
       goto start }
  :: skip
  fi
}

proctype Daemon() {
  bool had_old_copy = old_copy;
  atomic { turn == FREE -> turn = OURS; backend = true };
  may_crash();
#ifdef WORK_BEFORE_INTENT
  atomic { sent = true; run Rebuild() }; may_crash();
  atomic { intent = true; old_copy_noted = old_copy };
#else
  atomic { intent = true; old_copy_noted = old_copy }; may_crash();
  atomic { sent = true; run Rebuild() };
#endif
  may_crash();
  if
  :: atomic { !backend && rebuilt && !our_copy -> intent = false; reported = SUCCEEDED }
  :: skip /* An error, a cancellation or a lost connection. */
  fi;
start:
  if
  :: intent ->
#ifndef LEAVE_BACKEND
     terminated = true; may_crash();
     !backend;
#endif
#ifdef SETTLE_BEFORE_DROP
     intent = false;
#endif
     may_crash();
     atomic {
#ifndef IGNORE_BUILDS
       table_lock != THEIRS;
#endif
       /* Every copy that was not noted beforehand is taken for ours. */
       assert(their_copy != BUILDING);
       our_copy = false; their_copy = NONE;
#ifdef DROP_ANY_INVALID
       old_copy = false
#else
       old_copy = old_copy && old_copy_noted
#endif
     };
     may_crash();
#ifdef ASSUME_SUCCESS
     atomic { intent = false; reported = SUCCEEDED }
#else
     atomic { intent = false; reported = FAILED }
#endif
  :: else
  fi;
  assert(old_copy == had_old_copy)
}

init {
  if :: old_copy = true :: old_copy = false fi;
  atomic { run Daemon(); run Stranger(); run Rival() };
  timeout;
  assert(!our_copy);
  assert(!intent && turn == FREE);
  assert(reported != SUCCEEDED || rebuilt)
}
