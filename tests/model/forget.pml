/* The forget protocol (service/enforce/table_locks.cpp and batch.cpp): a client, its backend, a second connection, and
 * a writer. The client or the backend may die at any step, and any answer may come too late.
 * Each line that starts with "mistake" names a macro that seeds one, and the check must catch it:
 *
 * mistake COUNT_BEFORE_LOCK   selects, and only then locks
 * mistake COMMIT_EACH_TABLE   commits after each table's delete
 * mistake DELETE_BEFORE_COUNT commits the first table before it has counted the second
 * mistake CLOSE_ONLY          gives a hung commit up by closing the socket
 * mistake GUESS_REFUSED       reports an unacknowledged commit as a refusal
 * mistake GUESS_DELETED       reports it as done
 * mistake TRUST_WARNING       takes a commit whose wait was cancelled for an acknowledged one
 * mistake NO_IDLE_TIMEOUT     leaves the server no way to end a frozen client's transaction
 */
#define LIMIT 2

mtype = { LOCK, SELECT, DELETE, COMMIT, ROLLBACK, OK, WARNING, ERROR, NONE, DELETED, REFUSED, INDETERMINATE };

chan request = [1] of { mtype, bit };
chan answer = [4] of { mtype };

byte rows[2];      /* Committed rows in the range, by table. */
byte selected[2];
byte pending[2];   /* Deleted, and not yet committed. */
bool erased[2];    /* A commit took effect on this table. */
bool left_behind;  /* A commit left a row in the range. */
bool replicated;
bool locked, writing;
bool closed, terminated, client_gone;
bool commit_waits; /* For a standby that is absent. */
mtype reported = NONE;

inline abort() { pending[0] = 0; pending[1] = 0; locked = false }

proctype Writer() {
  byte inserts;
  bit table;
  do
  :: atomic { inserts < 2 && !locked -> writing = true; inserts++ };
     if :: table = 0 :: table = 1 fi;
     atomic { rows[table]++; writing = false }
  :: break
  od
}

proctype Backend() {
  mtype command;
  bit table;
  bool touched[2];
end_idle:
  do
  :: request ? command, table ->
     if
     :: command == LOCK ->
        if
        :: atomic { !writing -> locked = true }; answer ! OK
        :: writing -> answer ! ERROR /* statement_timeout */
        fi
     :: command == SELECT -> selected[table] = (rows[table] > LIMIT -> LIMIT + 1 : rows[table]); answer ! OK
     :: command == DELETE -> pending[table] = selected[table]; touched[table] = true; answer ! OK
     :: command == SELECT || command == DELETE -> abort(); answer ! ERROR
     :: command == ROLLBACK -> abort(); answer ! OK
     :: command == COMMIT ->
        d_step {
          table = 0;
          rows[0] = rows[0] - pending[0]; rows[1] = rows[1] - pending[1];
          erased[0] = touched[0]; erased[1] = touched[1];
          left_behind = left_behind || (touched[0] && rows[0] > 0) || (touched[1] && rows[1] > 0);
          pending[0] = 0; pending[1] = 0
        };
        if
        :: replicated = true; locked = false; answer ! OK
        :: locked = false; answer ! WARNING /* Somebody cancelled the wait for the standby. */
        :: commit_waits = true;
end_hung:  terminated; /* Neither a timeout nor a closed socket ends this wait. */
           commit_waits = false; break
        :: break /* The server crashes. */
        fi
     fi
  :: closed || terminated -> break
#ifndef NO_IDLE_TIMEOUT
  :: true -> break /* idle_in_transaction_session_timeout, which may come at any time; or a crash. */
#endif
  od;
  abort()
}

/* One round trip. The client may be killed, which closes its socket, or freeze, which does not. */
inline call(command, table) {
  request ! command, table;
  if
  :: answer ? got
  :: got = NONE; closed = true /* The client's own deadline. */
  :: closed = true; client_gone = true; goto gone
  :: client_gone = true; goto gone
  fi
}

inline step(command, table) {
  call(command, table);
  if :: got != OK -> goto refuse :: else fi
}

inline count(table) {
  step(SELECT, table);
  if :: selected[table] > LIMIT -> goto refuse :: else fi
}

proctype Client() {
  mtype got;
#if defined(COUNT_BEFORE_LOCK)
  count(0); count(1); step(LOCK, 0); step(DELETE, 0); step(DELETE, 1);
#elif defined(COMMIT_EACH_TABLE)
  step(LOCK, 0); count(0); count(1); step(DELETE, 0); step(COMMIT, 0); step(LOCK, 0); step(DELETE, 1);
#elif defined(DELETE_BEFORE_COUNT)
  step(LOCK, 0); count(0); step(DELETE, 0); step(COMMIT, 0); step(LOCK, 0); count(1); step(DELETE, 1);
#else
  step(LOCK, 0); count(0); count(1); step(DELETE, 0); step(DELETE, 1);
#endif
  call(COMMIT, 0);
  if
  :: got == OK -> reported = DELETED
#ifdef TRUST_WARNING
  :: got == WARNING -> reported = DELETED
#endif
  :: else ->
#ifndef CLOSE_ONLY
     terminated = closed;
#endif
#if defined(GUESS_REFUSED)
     reported = REFUSED
#elif defined(GUESS_DELETED)
     reported = DELETED
#else
     reported = INDETERMINATE
#endif
  fi;
  goto gone;
refuse:
  if :: !closed -> call(ROLLBACK, 0) :: else fi;
  terminated = closed;
  reported = REFUSED;
gone:
  skip
}

init {
  if :: rows[0] = 1 :: rows[0] = LIMIT :: rows[0] = LIMIT + 1 fi;
  if :: rows[1] = 1 :: rows[1] = LIMIT :: rows[1] = LIMIT + 1 fi;
  atomic { run Backend(); run Client(); run Writer() };
  timeout; /* Nothing more can happen. */
  assert(erased[0] == erased[1]);
  assert(!left_behind);
  assert(reported != REFUSED || (!erased[0] && !erased[1]));
  assert(reported != DELETED || (erased[0] && erased[1] && replicated));
  /* The one exception is documented: no server ends a commit that waits for a standby, once the client has gone. */
  assert(!locked || (commit_waits && client_gone))
}
