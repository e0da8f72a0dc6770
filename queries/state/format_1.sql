-- Each record is a JSON object. Times are milliseconds since 1970.
CREATE TABLE index_part (
  target TEXT NOT NULL, cluster TEXT NOT NULL, name TEXT NOT NULL, seen_at INTEGER NOT NULL, record TEXT NOT NULL,
  PRIMARY KEY (target, cluster, name)
);
CREATE TABLE erasure (cluster TEXT NOT NULL, name TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (cluster, name));
CREATE TABLE check_history (id INTEGER PRIMARY KEY, target TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX check_history_by_target ON check_history (target, id);
CREATE TABLE job (id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT NOT NULL, settled INTEGER NOT NULL, record TEXT NOT NULL);
